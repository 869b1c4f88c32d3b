import { type Analysis, analyse, hasNothingToAnalyse } from "../../src/analysis/analyse.ts";
import { buildFindings, Diagnosis, withoutValues } from "../../src/analysis/diagnosis.ts";
import type { AskRelay } from "../../src/analysis/evidence.ts";
import { toStorableFix } from "../../src/analysis/fixes.ts";
import { createModelClient } from "../../src/analysis/models/models.ts";
import type { DebugRequest } from "../../src/analysis/request.ts";
import { withinDeadline } from "../../src/core/deadline.ts";
import { digest } from "../../src/core/digest.ts";
import { Failure, toResult, unwrap } from "../../src/core/failure.ts";
import { ID_DIGITS, newLogId, randomHex } from "../../src/core/ids.ts";
import { log, logDefect } from "../../src/core/log.ts";
import { type Actor, FixText } from "../../src/core/memory/events.ts";
import { fitRecall, listFixPresences, recall } from "../../src/core/memory/lookup.ts";
import { getMemoryState } from "../../src/core/memory/record.ts";
import { allFixes } from "../../src/core/memory/stored-fixes.ts";
import { parseFolderId } from "../../src/core/protocol/messages.ts";
import { fetchNamedByOperator, type ObjectEnv } from "../env.ts";
import { Tenant } from "../tenant.ts";
import { DoubleSends } from "./double-sends.ts";
import type { EventLog } from "./event-log.ts";
import type { MemoryContext, MemoryStore } from "./memory-store.ts";
import { OutcomeWriter } from "./outcome-writer.ts";

/** The state of the checkout when a call was answered `pending`. Sent again after an edit, it is a new call. */
export const PENDING_TREES_TABLE = `
  CREATE TABLE pending_trees (key TEXT PRIMARY KEY, tree TEXT NOT NULL, expires_at INTEGER NOT NULL) WITHOUT ROWID;`;

/** The longest analysis, and then the time that its answer waits to be collected. */
const PENDING_TREE_MS = 15 * 60_000;

/** A call has 50 s. The rest is left for returning the answer. */
const PENDING_AFTER_MS = 45_000;
const TREE_MS = 3_000;

/** `key` is what to `collect` it by. Undefined while the analysis is still running. */
export type Answer = { answer: Diagnosis; cached: boolean; key: string } | undefined;

/** Runs `debug_error`: analyses the error once, however often the call is sent, and records the sighting. */
export class DiagnosisRunner {
  readonly doubleSends: DoubleSends<Diagnosis>;
  readonly #ctx: DurableObjectState;
  readonly #env: ObjectEnv;
  readonly #store: MemoryStore;
  readonly #log: EventLog;
  readonly #outcomes: OutcomeWriter;

  constructor({ ctx, env, store, alarm }: MemoryContext, log: EventLog) {
    this.doubleSends = new DoubleSends(ctx.storage.sql, alarm, Diagnosis, withoutValues);
    this.#ctx = ctx;
    this.#env = env;
    this.#store = store;
    this.#log = log;
    this.#outcomes = new OutcomeWriter(store, log);
  }

  /**
   * Calls with the same key share one analysis. It runs in the object so that it outlives a caller who hangs up.
   * Returns undefined if the analysis is still running when the call's time is up.
   */
  async answer(actor: Actor, request: DebugRequest, sentKey: string, receivedAt: number): Promise<Answer> {
    const treeNow = async (): Promise<string | undefined> => {
      const { relayId } = request;
      if (relayId === undefined) return undefined;
      const reply = await toResult(() => this.#createRelayClient(actor)(relayId, "tree_state", {}));
      return reply.ok ? reply.value.treeState : undefined;
    };
    const key = await this.#findCurrentKey(sentKey, treeNow);
    const work = this.doubleSends.once(key, receivedAt, () => this.#diagnose(actor, request));
    this.#ctx.waitUntil(work.catch(() => {}));
    const answered = await withinDeadline(work, receivedAt + PENDING_AFTER_MS - Date.now());
    if (answered) return { ...answered, key };
    const tree = await withinDeadline(treeNow(), TREE_MS);
    if (tree) this.#notePendingTree(sentKey, tree);
    return undefined;
  }

  #createRelayClient({ workspaceId, by }: Actor): AskRelay {
    const tenant = new Tenant(this.#env, workspaceId);
    return (relayId, operation, input) => tenant.relay(by.id, relayId, operation, input);
  }

  async #diagnose(actor: Actor, request: DebugRequest): Promise<Diagnosis> {
    const work = async (): Promise<{ value: Analysis; isFree: boolean }> => {
      const analysis = await analyse(request, {
        askRelay: this.#createRelayClient(actor),
        askModel: createModelClient(this.#env, (url, init) => fetchNamedByOperator(this.#env, url, init)),
        recall: () => recall(request.query, this.#store, Date.now()),
      });
      return { value: analysis, isFree: analysis.isDegraded ?? false };
    };
    if (hasNothingToAnalyse(request)) return this.#recordSighting(actor, request, (await work()).value);
    const { value: analysis, warning } = await runMetered(new Tenant(this.#env, actor.workspaceId), work);
    return this.#recordSighting(actor, request, { ...analysis, notes: [...analysis.notes, warning ?? []].flat() });
  }

  /** Other calls ran during the analysis, so memory is read again, and nothing is awaited until the commit. */
  #recordSighting(actor: Actor, request: DebugRequest, analysis: Analysis): Diagnosis {
    const { query, reproCommand, expected } = request;
    const [{ headline, text, file }, ...further] = request.failures;
    const at = Date.now();
    const logId = newLogId(actor.projectId);
    const known = fitRecall(recall(query, this.#store, at), analysis.found);
    const findings = buildFindings(request, analysis, known);
    const { signature, weak } = known.memory;
    const witness = { checkout: request.relayId && parseFolderId(request.relayId), tree: analysis.evidence.treeState };
    const after = this.#log.commit({
      ...actor,
      type: "sighted",
      signature,
      logId,
      at,
      headline,
      language: request.language,
      text,
      file: findings.local_files_read[0] ?? file,
      reproCommand,
      expected,
      witness,
      presences: listFixPresences(allFixes(this.#store.record(signature)), analysis.found),
      isNoReturn: this.#outcomes.isFlaky(query) || undefined,
      filesRead: findings.local_files_read,
      engine: findings.engine,
      rootCause: findings.root_cause ?? undefined,
      offered: findings.fixes.map((fix) =>
        fix.source === "memory" ? FixText.parse(known.trusted) : toStorableFix(fix, findings.root_cause),
      ),
    });
    this.#outcomes.sightRun(actor, { failures: further, reproCommand, witness }, analysis.found);
    return { debug_log_id: logId, ...findings, state_now: weak ? "seen" : getMemoryState(after) };
  }

  #notePendingTree(key: string, tree: string): void {
    this.#ctx.storage.sql.exec("DELETE FROM pending_trees WHERE expires_at <= ?", Date.now());
    const upsert =
      "INSERT INTO pending_trees VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET expires_at = excluded.expires_at";
    this.#ctx.storage.sql.exec(upsert, key, tree, Date.now() + PENDING_TREE_MS);
  }

  /** The key under which the call runs now. The relay is asked only about a call that was pending. */
  async #findCurrentKey(key: string, treeNow: () => Promise<string | undefined>): Promise<string> {
    const query = "SELECT tree FROM pending_trees WHERE key = ? AND expires_at > ?";
    const [row] = this.#ctx.storage.sql.exec(query, key, Date.now()).toArray();
    const tree = row && (await treeNow());
    return tree && tree !== row?.tree ? digest(key + tree) : key;
  }
}

/**
 * Counts `work` as one answer against the workspace's limits, unless it is free or throws. At a hard limit it throws
 * `limit_reached`, and the work never starts. Past a soft limit it returns a `warning`.
 */
export async function runMetered<T>(
  tenant: Tenant,
  work: () => Promise<{ value: T; isFree: boolean }>,
): Promise<{ value: T; warning: string | undefined }> {
  const holdId = randomHex(ID_DIGITS);
  unwrap(await tenant.gate((gate) => gate.hold(holdId)));
  try {
    const { value, isFree } = await work();
    return { value, warning: await endHold(tenant, holdId, isFree ? "release" : "settle") };
  } catch (error) {
    await endHold(tenant, holdId, "release");
    throw error;
  }
}

/** Never throws: a hold that is left behind lapses and costs nothing, which is better than a lost answer. */
async function endHold(tenant: Tenant, holdId: string, how: "settle" | "release"): Promise<string | undefined> {
  try {
    return await tenant.gate((gate) => gate[how](holdId));
  } catch (error) {
    if (error instanceof Failure) log("hold_left", { how, code: error.code });
    else logDefect(`${how} hold`, error);
    return undefined;
  }
}
