import { env as bindings, waitUntil } from "cloudflare:workers";
import * as z from "zod";
import { diskIsFull, LOW_DISK_BYTES, requireDiskRoom } from "../src/core/disk.ts";
import { FAILURE_CODES, Failure, getErrorMessage, ignoreFailure, unwrap } from "../src/core/failure.ts";
import { estimateBytes } from "../src/core/limits.ts";
import { type InputOf, type OperationName, type OutputOf, SCHEMAS } from "../src/core/protocol/operations.ts";
import { wellFormed } from "../src/core/text/printable.ts";
import type { ObjectEnv } from "./env.ts";
import { setAllowance, spendAllowance } from "./gate/allowances.ts";
import type { WorkspaceGate } from "./gate/workspace-gate.ts";
import type { RelayHub } from "./hub/relay-hub.ts";
import type { WhichTarget } from "./hub/target-names.ts";
import type { ProjectMemory } from "./memory/project-memory.ts";

const ATTEMPTS = 3;
const FIRST_BACKOFF_MS = 125;
/** As `JSON.stringify` writes a NUL or half of a surrogate pair. Postgres would refuse an event that held one. */
const ILL_FORMED = /\\u(?:0000|d[89a-f])/;

type Call<Class extends Rpc.DurableObjectBranded, T> = (stub: DurableObjectStub<Class>) => T;
type Retry = { mayRetry?: boolean };

/**
 * The only way to a workspace's objects. Every name starts with the workspace, so no id that a caller
 * supplies can reach another tenant. The names are a stored format.
 */
export class Tenant {
  readonly #env: ObjectEnv;
  readonly #workspaceId: string;

  constructor(env: ObjectEnv, workspaceId: string) {
    this.#env = env;
    this.#workspaceId = workspaceId;
  }

  gate<T>(call: Call<WorkspaceGate, T>): Promise<Awaited<T>> {
    return callWithRetry(ATTEMPTS, () => call(this.#env.WORKSPACE_GATE.getByName(this.#workspaceId)));
  }

  /** Call before storing a row, or a list of rows. Throws `limit_reached` at the workspace's storage limit. */
  async reserveStorage(stored: object): Promise<void> {
    const bytes = estimateBytes(stored);
    const reserving = this.gate((gate) => gate.reserveStorage(this.#workspaceId, bytes));
    if (spendAllowance(this.#workspaceId, bytes)) waitUntil(reserving.catch(ignoreFailure));
    else setAllowance(this.#workspaceId, unwrap(await reserving));
  }

  /** `memory`, for a call that adds `stored` to it. Deleting and retracting work at the limit, so they do not use this. */
  async write<T>(
    projectId: string,
    stored: object,
    call: Call<ProjectMemory, T>,
    retry: Retry = {},
  ): Promise<Awaited<T>> {
    await this.reserveStorage(stored);
    return await this.memory(projectId, call, retry);
  }

  /** Even a read creates an object's storage, so `projectId` must be one that the gate knows. */
  memory<T>(projectId: string, call: Call<ProjectMemory, T>, { mayRetry = true }: Retry = {}): Promise<Awaited<T>> {
    const name = `${this.#workspaceId}/${projectId}`;
    return callWithRetry(mayRetry ? ATTEMPTS : 1, () => call(this.#env.PROJECT_MEMORY.getByName(name)));
  }

  hub<T>(userId: string, call: Call<RelayHub, T>): Promise<Awaited<T>> {
    return callWithRetry(ATTEMPTS, () => call(this.#hub(userId)));
  }

  /** Asks one of this user's relays. Never retried: the relay may have acted already. */
  async relay<Name extends OperationName>(
    userId: string,
    relayId: string,
    operation: Name,
    input: InputOf<Name>,
  ): Promise<OutputOf<Name>> {
    const request = { relayId, operation, input: JSON.stringify(input) };
    return parseOutput(operation, unwrap(await callWithRetry(1, () => this.#hub(userId).ask(request))));
  }

  /** The same, of whichever relay holds a debugger's target. */
  async target<Name extends OperationName>(
    userId: string,
    which: WhichTarget,
    operation: Name,
    input: Omit<InputOf<Name>, "name">,
  ): Promise<OutputOf<Name> & { project: string }> {
    const answer = await callWithRetry(1, () => this.#hub(userId).askTarget(which, operation, JSON.stringify(input)));
    const { project, reply } = unwrap(answer);
    return { ...parseOutput(operation, reply), project };
  }

  #hub(userId: string): DurableObjectStub<RelayHub> {
    return this.#env.RELAY_HUB.getByName(`${this.#workspaceId}/${userId}`);
  }
}

function parseOutput<Name extends OperationName>(operation: Name, reply: string): OutputOf<Name> {
  const repair = (_: string, value: unknown): unknown => (typeof value === "string" ? wellFormed(value) : value);
  const output = SCHEMAS[operation].output.safeParse(JSON.parse(reply, ILL_FORMED.test(reply) ? repair : undefined));
  if (output.success) return output.data;
  throw new Failure("unsupported", "The relay's answer made no sense to this gateway. Update Dejabug on that machine.");
}

/** A `Failure` that an object threw, as when it has been deleted. It crosses RPC without its class. */
const ThrownFailure = z.object({ name: z.literal("Failure"), code: z.enum(FAILURE_CODES), message: z.string() });

/** Calls an object, with retries. A stub that has thrown stays broken, so `call` must make a new one each time. */
export async function callWithRetry<T>(
  attempts: number,
  call: () => T,
  backoffMs = FIRST_BACKOFF_MS,
): Promise<Awaited<T>> {
  try {
    return await call();
  } catch (cause) {
    const thrown = ThrownFailure.safeParse(cause);
    if (thrown.success) throw new Failure(thrown.data.code, thrown.data.message);
    await reportFullDisk(cause);
    const hasFlag = (flag: string): boolean => cause instanceof Error && Reflect.get(cause, flag) === true;
    if (!hasFlag("retryable") && !hasFlag("overloaded")) throw cause;
    if (attempts === 1 || hasFlag("overloaded")) {
      throw new Failure("unavailable", "The gateway is busy or restarting. Try again shortly.", { cause });
    }
    await scheduler.wait(backoffMs * (0.5 + Math.random()));
    return callWithRetry(attempts - 1, call, backoffMs * 2);
  }
}

/** An object whose commit fails is reset, and its caller is told only of an internal error. */
async function reportFullDisk(cause: unknown): Promise<void> {
  const message = getErrorMessage(cause);
  if (/internal error|SQLITE_(?:FULL|IOERR|CANTOPEN)/i.test(message))
    await requireDiskRoom(bindings, LOW_DISK_BYTES, cause);
  if (message.includes("SQLITE_FULL")) throw diskIsFull("The gateway's disk", cause);
}
