import { Readable } from "node:stream";
import { fileURLToPath } from "node:url";
import {
  CLIENT_CAPABILITIES_META_KEY,
  inputRequired,
  inputResponse,
  Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import * as z from "zod";
import { Failure } from "../../core/failure.ts";
import { CAPABILITIES, registerResourcesAndPrompts } from "../../core/protocol/offerings.ts";
import { escapeInvisible } from "../../core/text/printable.ts";
import { VERSION } from "../../core/version.ts";
import { type GrantFlags, Grants } from "../../relay/grants/grants.ts";
import { openRoot, type Root } from "../../relay/root.ts";
import { Bridge } from "../bridge/bridge.ts";
import { CHECK_KEY, INSTRUCTIONS } from "../bridge/catalogue.ts";
import type { ClientFolders } from "../bridge/routing.ts";
import { readJsonLines } from "../input/json-condenser.ts";
import { stopSignal } from "../terminal.ts";

const ANSWER_MS = 3_000;
const HasRoots = z.object({ [CLIENT_CAPABILITIES_META_KEY]: z.object({ roots: z.object({}) }) });

const ROOTS_KEY = "roots";

/** Standard output carries the protocol, so all messages go to standard error. */
export async function mcp({ root, tools, ...flags }: GrantFlags & { root?: string; tools?: string }): Promise<void> {
  const start = root ? await openRoot(root) : await openRoot(undefined).catch(reportNoProject);
  // A flag that is wrong should stop the start, and not each call.
  if (start) await Grants.from(start, flags);
  const bridge = new Bridge({ start, wasNamed: Boolean(root), flags, path: tools ? `/mcp/${tools}` : "/mcp", report });

  if (process.stdin.isTTY)
    report("This is a stdio server, and waits for an MCP client. `dejabug setup` adds it to yours.");
  // If the client closes our standard error, we must still live to stop the programs that we started.
  process.stderr.on("error", () => {});
  const transport = new StdioServerTransport(Readable.from(readMessages(), { objectMode: false }));
  serveStdio(() => createServer(bridge), { transport, onerror: ({ message }) => report(message) });

  // The transport closes when either stream does, and after a message that is too large.
  const { onclose } = transport;
  await new Promise<unknown>((resolve) => {
    transport.onclose = () => resolve(onclose?.());
    stopSignal().addEventListener("abort", resolve);
  });
  await bridge.close();
  // A sign-in may still be polling.
  process.exit();
}

/** A long log is condensed here, since the gateway would refuse it. */
async function* readMessages(): AsyncGenerator<string> {
  for await (const line of readJsonLines(process.stdin, "errorText")) {
    if (line === undefined) return report("A long message is not JSON, or is over 10 MB without its errorText.");
    yield `${line}\n`;
  }
}

function createServer(bridge: Bridge): Server {
  const identity = { name: "dejabug", title: "Dejabug", version: VERSION };
  const server = new Server(identity, { capabilities: CAPABILITIES, instructions: INSTRUCTIONS });
  server.setRequestHandler("tools/list", (_, { mcpReq }) => bridge.listTools(mcpReq.signal));
  server.setRequestHandler("tools/call", ({ params }, context) => {
    const call = { name: params.name, args: params.arguments ?? {}, isCheck: params._meta?.[CHECK_KEY] === true };
    return bridge.call(call, createClientFolders(server, context), context.mcpReq.signal).catch(askForRoots);
  });
  registerResourcesAndPrompts(server);
  server.setRequestHandler("resources/read", ({ params }, context) =>
    bridge.read(params.uri, createClientFolders(server, context), context.mcpReq.signal).catch(askForRoots),
  );
  return server;
}

function askForRoots(error: unknown): ReturnType<typeof inputRequired> {
  if (!(error instanceof RootsNeeded)) throw error;
  return inputRequired({ inputRequests: { [ROOTS_KEY]: inputRequired.listRoots() } });
}

function reportNoProject(error: unknown): Root | undefined {
  if (!(error instanceof Failure)) throw error;
  report(`Started with no project. ${error.message}`);
  return undefined;
}

function report(line: string): void {
  console.error(escapeInvisible(line));
}

/** From revision 2026-07-28 a server cannot call its client. It ends the call with a question, and is called again. */
class RootsNeeded extends Error {}

/** The client's MCP roots. */
function createClientFolders(server: Server, { mcpReq: { envelope, inputResponses } }: ServerContext): ClientFolders {
  return async () => {
    if (!envelope) {
      if (!server.getClientCapabilities()?.roots) return [];
      const listed = await server.listRoots(undefined, { timeout: ANSWER_MS }).catch(() => undefined);
      return toPaths(listed?.roots ?? []);
    }
    if (!inputResponses && HasRoots.safeParse(envelope).success) throw new RootsNeeded();
    const answer = inputResponse(inputResponses, ROOTS_KEY);
    return answer.kind === "roots" ? toPaths(answer.roots) : [];
  };
}

function toPaths(roots: { uri: string }[]): string[] {
  return roots.flatMap(({ uri }) => {
    try {
      return fileURLToPath(uri);
    } catch {
      // A root on another machine, or in another scheme.
      return [];
    }
  });
}
