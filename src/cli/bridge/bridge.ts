import { type CallToolResult, ProtocolError, type Tool } from "@modelcontextprotocol/server";
import * as z from "zod";
import { type Account, loadAccount, whoAmI } from "../../client/account.ts";
import { type Gateway, timeoutMs } from "../../client/gateway.ts";
import { type RequestLimits, send, toFailure } from "../../client/http.ts";
import { PRIVATE } from "../../core/accounts/private.ts";
import { Failure } from "../../core/failure.ts";
import { parseJson } from "../../core/json.ts";
import { THROUGH_HEADER, type Through } from "../../core/protocol/messages.ts";
import { parseStatusUri } from "../../core/protocol/offerings.ts";
import { describeRepository } from "../../relay/git/repository.ts";
import { type GrantFlags, Grants } from "../../relay/grants/grants.ts";
import type { Root } from "../../relay/root.ts";
import { describeOutsider, type Outsider } from "../checkouts/outsider.ts";
import { resumeExperiments } from "../run/catch-up.ts";
import { explainRefusedKey } from "../stored-keys.ts";
import { oneLine } from "../terminal.ts";
import { builtInTools, ToolList } from "./catalogue.ts";
import { Relays } from "./relays.ts";
import {
  AllowedFolders,
  type Call,
  CallRouter,
  type ClientFolders,
  type Destination,
  describeServing,
} from "./routing.ts";
import { ChatSignIn } from "./sign-in.ts";

/** The gateway answers every call within 50 s. */
const CALL_MS = 55_000;
const LIST_MS = 3_000;

const Result = z.looseObject({
  content: z.array(
    z.union([
      z.looseObject({ type: z.literal("text"), text: z.string() }),
      z.looseObject({ type: z.literal("image"), data: z.string(), mimeType: z.string() }),
    ]),
  ),
  structuredContent: z.looseObject({}).optional(),
  isError: z.boolean().optional(),
});
type Result = z.infer<typeof Result>;

const Resource = z.object({ contents: z.array(z.object({ uri: z.string(), mimeType: z.string(), text: z.string() })) });

const Reply = z.union([
  z.object({ error: z.object({ code: z.number(), message: z.string() }) }),
  z.object({ result: z.looseObject({}) }),
]);

interface Request extends RequestLimits {
  path: string;
  method: string;
  params: { name?: string; [name: string]: unknown };
  through?: Through;
}

interface BridgeOptions {
  start: Root | undefined;
  wasNamed: boolean;
  /** Grants from the command line. They apply to `start`, or to every served folder when there is no `start`. */
  flags: GrantFlags;
  path: string;
  report(line: string): void;
}

/** Forwards a local agent's calls to the gateway, with the key and the relay of the checkout that each is about. */
export class Bridge {
  readonly #options: BridgeOptions;
  readonly #folders: AllowedFolders;
  readonly #signIn: ChatSignIn;
  readonly #relays: Relays;
  readonly #routing: CallRouter;
  #notice: { text: string; isShown: boolean } | undefined;

  constructor(options: BridgeOptions) {
    const { start, wasNamed, flags, report } = options;
    this.#options = options;
    this.#folders = new AllowedFolders(start, wasNamed);
    this.#routing = new CallRouter(this.#folders);
    this.#signIn = new ChatSignIn(report);
    this.#relays = new Relays({
      report,
      grantsFor: (root) => Grants.from(root, !start || root.path === start.path ? flags : {}),
      onOutdated: (text) => {
        this.#notice ??= { text, isShown: false };
      },
      onDismissed: (text) => {
        this.#notice = { text, isShown: false };
      },
    });
  }

  /** Asks the gateway, whose list may be newer, and falls back to the built-in list. */
  async listTools(signal: AbortSignal): Promise<{ tools: Tool[] }> {
    const { start, path } = this.#options;
    const request = { path, method: "tools/list", params: {}, ms: LIST_MS, signal };
    return loadAccount([start?.path, start?.repository])
      .then((account) => sendMcpRequest(account, request, ToolList))
      .catch(() => builtInTools(path));
  }

  async call(call: Call, clientFolders: ClientFolders, signal: AbortSignal): Promise<CallToolResult> {
    try {
      return this.#withNotice(await this.#forwardCall(call, clientFolders, signal));
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      const text = formatFailure(error);
      return { content: [{ type: "text", text }], structuredContent: { error: toErrorFields(error) }, isError: true };
    }
  }

  /** A failure is returned as the resource's content, as the gateway does. */
  async read(uri: string, clientFolders: ClientFolders, signal: AbortSignal): Promise<z.infer<typeof Resource>> {
    const call = { name: uri, args: parseStatusUri(uri) };
    try {
      const { account, through } = await this.#connect(call, await this.#route(call, clientFolders));
      const request = { path: this.#options.path, method: "resources/read", params: { uri }, through, signal };
      return await sendMcpRequest(account, { ...request, ms: CALL_MS }, Resource);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      return { contents: [{ uri, mimeType: "text/plain", text: formatFailure(error) }] };
    }
  }

  /** An agent often ends right after `debug_verify`, while its fix is still being cut down. Another process finishes that. */
  async close(): Promise<void> {
    const roots = await this.#relays.close();
    // That process has only the stored grants. Work that may need this one's flags waits for the next bridge.
    if (this.#options.flags.allowAll || this.#options.flags.allowRun) return;
    for (const root of roots) resumeExperiments(root);
  }

  async #forwardCall(call: Call, clientFolders: ClientFolders, signal: AbortSignal): Promise<Result> {
    const destination = await this.#route(call, clientFolders);
    const { root, outsider } = destination;
    const { account, through } = await this.#connect(call, destination);
    const params = { name: call.name, arguments: addressArguments(call, destination) };
    const request = { path: this.#options.path, method: "tools/call", params, through, signal };
    const result = await sendMcpRequest(account, { ...request, ms: timeoutMs(CALL_MS) }, Result);

    if (root && !result.isError) this.#routing.recordHandles(call, destination, result.structuredContent);
    if (!outsider) return result;
    const diverted = "So it went to your private workspace, and nothing went to the team.";
    return addNotice(result, `${describeOutsider(outsider)} ${diverted} ${describeServing(outsider)}`);
  }

  async #route(call: Call, clientFolders: ClientFolders): Promise<Destination> {
    await this.#relays.stop(await this.#folders.listWithdrawn());
    return this.#routing.findDestination(call, clientFolders);
  }

  async #connect({ isCheck }: Call, { root, outsider }: Destination): Promise<{ account: Account; through: Through }> {
    const { bridge } = this.#relays;
    const account = outsider ? await this.#requirePrivateAccount(outsider) : await this.#signIn.requireAccount(root);
    if (!root) return { account, through: { bridge } };
    if (!outsider && !isCheck) return { account, through: await this.#relays.serve(root, account) };
    const repository = await describeRepository(outsider?.root ?? root);
    return { account, through: { bridge, repository, workspace: account.workspace } };
  }

  /** A key that was pasted, or is in the environment, may be the team's. */
  async #requirePrivateAccount(outsider: Outsider): Promise<Account> {
    const account = await this.#signIn.requireAccount(undefined);
    if ((await whoAmI(account)).workspace === PRIVATE) return account;
    const remedy = "The user can run `dejabug login`, and unset DEJABUG_API_KEY if it is set.";
    const problem = "Nothing was sent, since the only key here is a team's.";
    throw new Failure("refused", `${describeOutsider(outsider)} ${problem} ${remedy}`);
  }

  #withNotice(result: Result): Result {
    if (!this.#notice || this.#notice.isShown) return result;
    this.#notice.isShown = true;
    this.#options.report(this.#notice.text);
    return addNotice(result, this.#notice.text);
  }
}

function addressArguments({ args }: Call, { root, outsider }: Destination): Call["args"] {
  if (outsider) return { ...args, project: undefined, projectRoot: undefined };
  // The gateway compares paths as text, and cannot follow a link or a relative path.
  return args.projectRoot ? { ...args, projectRoot: root?.path } : args;
}

function addNotice(result: Result, notice: string): Result {
  const text = oneLine(notice);
  return {
    ...result,
    content: [{ type: "text", text: `notice: ${text}` }, ...result.content],
    structuredContent: { notice: text, ...result.structuredContent },
  };
}

function toErrorFields({ code, message, retryable }: Failure): object {
  return { code, message: oneLine(message), retryable };
}

/** Formats a failure as the gateway does. */
function formatFailure(failure: Failure): string {
  return ["error:", ...Object.entries(toErrorFields(failure)).map(([name, value]) => `  ${name}: ${value}`)].join("\n");
}

/** One MCP request. The gateway keeps no session, so there is no handshake, and nothing is lost when it restarts. */
async function sendMcpRequest<T>(gateway: Gateway, request: Request, schema: z.ZodType<T>): Promise<T> {
  const { path, method, params, through } = request;
  const headers = {
    Authorization: `Bearer ${gateway.token}`,
    "Content-Type": "application/json",
    Accept: "application/json, text/event-stream",
    "MCP-Protocol-Version": "2025-11-25",
    ...(params.name && { "Mcp-Name": encodeURIComponent(params.name.toWellFormed()) }),
    ...(through && { [THROUGH_HEADER]: encodeURIComponent(JSON.stringify(through)) }),
  };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
  const answer = await send(gateway, path, headers, body, request);

  const reply = parseJson(Reply, /^data: ?(\{[^\r\n]*)/m.exec(answer.body)?.[1] ?? answer.body);
  if (reply && "error" in reply) throw new ProtocolError(reply.error.code, reply.error.message);
  const result = schema.safeParse(reply?.result);
  if (result.success) return result.data;
  const failure = toFailure(gateway.origin, answer);
  throw explainRefusedKey(failure);
}
