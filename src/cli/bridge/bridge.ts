import type { CallToolResult, Tool } from "@modelcontextprotocol/server";
import * as z from "zod";
import { type Account, loadAccount } from "../../client/account.ts";
import { timeoutMs } from "../../client/gateway.ts";
import { Failure } from "../../core/failure.ts";
import type { Through } from "../../core/protocol/bridge.ts";
import { statusHintsOf } from "../../core/protocol/offerings.ts";
import { printable } from "../../core/text/printable.ts";
import { type GrantFlags, Grants } from "../../relay/grants/grants.ts";
import type { Root } from "../../relay/root.ts";
import { builtInTools, ToolList } from "./catalogue.ts";
import { type ClientFolders, Folders } from "./folders.ts";
import { Relays } from "./relays.ts";
import { type Call, Routing } from "./routing.ts";
import { ChatSignIn } from "./sign-in.ts";
import { forward } from "./upstream.ts";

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

interface BridgeOptions {
  start: Root | undefined;
  wasNamed: boolean;
  /** They are for `start`, or with no `start` for whichever folder is served. */
  flags: GrantFlags;
  path: string;
  report(line: string): void;
}

/** Carries a local agent's calls to the gateway, each with the key and the relay of the checkout that it is about. */
export class Bridge {
  readonly #options: BridgeOptions;
  readonly #folders: Folders;
  readonly #signIn: ChatSignIn;
  readonly #relays: Relays;
  readonly #routing: Routing;
  #notice: { text: string; isSaid: boolean } | undefined;

  constructor(options: BridgeOptions) {
    const { start, wasNamed, flags, report } = options;
    this.#options = options;
    this.#folders = new Folders(start, wasNamed);
    this.#routing = new Routing(this.#folders);
    this.#signIn = new ChatSignIn(report);
    this.#relays = new Relays({
      report,
      grantsFor: (root) => Grants.from(root, !start || root.path === start.path ? flags : {}),
      onOutdated: (text) => {
        this.#notice ??= { text, isSaid: false };
      },
      onDismissed: (text) => {
        this.#notice = { text, isSaid: false };
      },
    });
  }

  /** The gateway's own list where it can be had, since it may be newer. */
  async listTools(signal: AbortSignal): Promise<{ tools: Tool[] }> {
    const { start, path } = this.#options;
    const request = { path, method: "tools/list", params: {}, ms: LIST_MS, signal };
    return loadAccount([start?.path, start?.repository])
      .then((account) => forward(account, request, ToolList))
      .catch(() => builtInTools(path));
  }

  async call(call: Call, ofClient: ClientFolders, signal: AbortSignal): Promise<CallToolResult> {
    try {
      return this.#withNotice(await this.#carry(call, ofClient, signal));
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      return failed(error);
    }
  }

  /** As at the gateway, a failure is the resource's content. */
  async read(uri: string, ofClient: ClientFolders, signal: AbortSignal): Promise<z.infer<typeof Resource>> {
    const call = { name: uri, args: statusHintsOf(uri) };
    try {
      const { account, through } = await this.#reach(call, ofClient);
      const request = { path: this.#options.path, method: "resources/read", params: { uri }, through, signal };
      return await forward(account, { ...request, ms: CALL_MS }, Resource).catch(withRemedy);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      return { contents: [{ uri, mimeType: "text/plain", text: textOf(error) }] };
    }
  }

  close(): Promise<void> {
    return this.#relays.close();
  }

  async #carry(call: Call, ofClient: ClientFolders, signal: AbortSignal): Promise<Result> {
    const { name, args } = call;
    const { root, account, through } = await this.#reach(call, ofClient);
    // The gateway compares paths as text, and cannot follow a link or a relative path.
    const params = { name, arguments: args.projectRoot ? { ...args, projectRoot: root?.path } : args };
    const request = { path: this.#options.path, method: "tools/call", params, through, signal };
    const deadline = process.env.DEJABUG_TIMEOUT_MS ? timeoutMs() : CALL_MS;
    const result = await forward(account, { ...request, ms: deadline }, Result).catch(withRemedy);

    if (root && !result.isError) this.#routing.noteAnswer(call, root, result.structuredContent);
    return result;
  }

  async #reach(
    call: Call,
    ofClient: ClientFolders,
  ): Promise<{ root: Root | undefined; account: Account; through: Through }> {
    await this.#relays.stop(await this.#folders.withdrawn());
    const root = await this.#routing.rootFor(call, ofClient);
    const account = await this.#signIn.accountFor(root);
    return { root, account, through: root ? await this.#relays.serve(root, account) : { bridge: this.#relays.bridge } };
  }

  #withNotice(result: Result): Result {
    if (!this.#notice || this.#notice.isSaid) return result;
    this.#notice.isSaid = true;
    const { text } = this.#notice;
    this.#options.report(text);
    return {
      ...result,
      content: [{ type: "text", text: `notice: ${text}` }, ...result.content],
      structuredContent: { notice: text, ...result.structuredContent },
    };
  }
}

function withRemedy(error: unknown): never {
  if (!(error instanceof Failure && error.code === "unauthorized")) throw error;
  const remedy = process.env.DEJABUG_API_KEY ? "It is the one in DEJABUG_API_KEY." : "Run `dejabug login --force`.";
  throw new Failure(error.code, `The gateway no longer accepts this machine's key. ${remedy}`);
}

/** As the gateway words its own failures. */
function failed(failure: Failure): CallToolResult {
  return {
    content: [{ type: "text", text: textOf(failure) }],
    structuredContent: { error: fieldsOf(failure) },
    isError: true,
  };
}

function fieldsOf({ code, message, retryable }: Failure): object {
  return { code, message: printable(message).replaceAll("\n", " "), retryable };
}

function textOf(failure: Failure): string {
  return ["error:", ...Object.entries(fieldsOf(failure)).map(([name, value]) => `  ${name}: ${value}`)].join("\n");
}
