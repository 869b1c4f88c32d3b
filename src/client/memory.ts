import * as z from "zod/mini";
import type { CiOutcome, CiProof, CiRun } from "../core/ci/report.ts";
import { Failure } from "../core/failure.ts";
import { parseJson, type Schema } from "../core/json.ts";
import type { Repository } from "../core/projects/project.ts";
import type { Proof } from "../core/protocol/proof.ts";
import { describeOldGateway, isTooOld, USER_AGENT_PREFIX } from "../core/protocol/versions.ts";
import { VERSION } from "../core/version.ts";
import type { Account } from "./account.ts";
import { parseAnswer, send } from "./http.ts";

// Only what the commands read is named here. The rest passes through to `--json`, a newer gateway's too.
const [text, maybeText] = [z.string(), z.optional(z.string())];
const attributed = { text, author: text, date: text };
const Attributed = z.looseObject(attributed);
const Fix = z.looseObject({
  ...attributed,
  evidence: text,
  controlled: z.optional(z.boolean()),
  kind: maybeText,
  watched: maybeText,
  diff: maybeText,
  commit: maybeText,
  ci: z.optional(
    z.looseObject({ commits: z.array(text), branch: text, pull_request: maybeText, on_default_branch: z.boolean() }),
  ),
  presence: z.optional(z.enum(["present", "absent", "drifted"])),
  applies: z.optional(z.boolean()),
});
const RetractedFix = z.extend(Fix, {
  number: z.number(),
  retracted: z.object({ author: text, date: text }),
  obstacle: maybeText,
});
const History = z.looseObject({ status: text, summary: text, url: maybeText });
const stateAndFix = { state: text, fix: z.optional(Fix), history: z.optional(History) };
const identity = { signature: text, project: text };
const OtherError = z.looseObject({
  ...stateAndFix,
  headline: text,
  test: maybeText,
  failed_fixes: z.optional(z.array(Attributed)),
});

const LookedUp = z.looseObject({
  ...stateAndFix,
  ...identity,
  seen_count: z.number(),
  url: maybeText,
  weakness: maybeText,
  other_fixes: z.optional(z.array(z.extend(Fix, { state: text }))),
  ruled_out_causes: z.optional(z.array(z.looseObject({ ...attributed, real_cause: maybeText }))),
  failed_fixes: z.array(Attributed),
  earlier_fixes: z.optional(z.array(z.looseObject({ ...attributed, ended: text }))),
  retracted_fixes: z.optional(z.array(RetractedFix)),
  similar: z.array(OtherError),
  other_errors: z.optional(z.array(OtherError)),
});
export type LookedUp = z.infer<typeof LookedUp>;

const Sighted = z.object({
  lookup: LookedUp,
  /** The error's state after this sighting. Absent when it was not recorded. */
  stateNow: maybeText,
  /** It was not recorded yet. Send it again with `foundFixes`. */
  needsFoundFixes: z.optional(z.boolean()),
});

interface Sighting {
  text: string;
  command: string;
  witness: object;
  files: object;
  /** Which of the stored diffs the checkout has. */
  foundFixes?: object[];
}

export type Change = "retract" | "restore" | "forget";
type NamedError = { text?: string; signature?: string; project?: string | undefined; fix?: number | undefined };
const ChangedError = z.extend(OtherError, {
  ...identity,
  other_fixes: LookedUp.shape.other_fixes,
  fix_number: z.optional(z.number()),
});
export type ChangedError = z.infer<typeof ChangedError>;

const Learned = z.object({
  project: text,
  /** `fix` is for `retract --fix`, and absent when the proof confirmed a teammate's fix. */
  fixes: z.array(z.object({ proof: text, headline: text, signature: text, fix: z.optional(z.number()) })),
});
export type Learned = z.infer<typeof Learned>;

const TestIdentity = z.object({ names: z.array(text), files: z.array(text), check: maybeText });
const Watched = z.object({
  watched: z.array(z.object({ signature: text, test: z.optional(TestIdentity), text: maybeText })),
});
export type WatchedError = z.infer<typeof Watched>["watched"][number];

const RecordedRun = z.object({
  lookups: z.array(LookedUp),
  ended: z.array(
    z.object({
      signature: text,
      isFlaky: z.boolean(),
      text: maybeText,
      lastFailure: z.object({ commit: text, head: maybeText, at: z.number() }),
    }),
  ),
  note: maybeText,
});
export type RecordedRun = z.infer<typeof RecordedRun>;

const Passes = z.object({
  passes: z.array(z.object({ commit: text, branch: text, isDefault: z.boolean(), match: text, at: z.number() })),
});

/** One repository's memory, over HTTP. */
export class RemoteMemory {
  readonly account: Account;
  readonly #repository: Repository;

  constructor(account: Account, repository: Repository) {
    this.account = account;
    this.#repository = repository;
  }

  lookUp(error: string, options: { withRetracted?: boolean } = {}): Promise<LookedUp> {
    return this.#post("lookup", LookedUp, { text: error, ...options });
  }

  /** Looks up a failed run's error, and records it. */
  sight(sighting: Sighting): Promise<z.infer<typeof Sighted>> {
    return this.#post("sightings", Sighted, sighting);
  }

  /** The earlier failures that this run in CI may end. */
  async listWatched(run: CiRun, withTexts: boolean): Promise<WatchedError[]> {
    return (await this.#post("ci/watched", Watched, { run, withTexts })).watched;
  }

  /** Looks up the failures of a run in CI, and records it. Sent twice, it counts once. */
  recordRun(report: { run: CiRun; outcome: CiOutcome; files: object }): Promise<RecordedRun> {
    return this.#post("ci/runs", RecordedRun, report);
  }

  /** The commits at which CI last saw this command pass, or the test of the failure in `text`, newest first. */
  async listCiPasses(about: { command?: string; text?: string }): Promise<z.infer<typeof Passes>["passes"]> {
    return (await this.#post("ci/passes", Passes, about)).passes;
  }

  /** Stores the changes with which a recorded run in CI ended errors. */
  learnFromRun(run: CiRun, proofs: CiProof[]): Promise<Learned> {
    return this.#post("ci/fixes", Learned, { run, proofs });
  }

  learn(proofs: Proof[]): Promise<Learned> {
    return this.#post("proofs", Learned, { proofs });
  }

  async change(how: Change, error: NamedError): Promise<ChangedError> {
    // An old gateway cannot restore. It would ignore `fix`, and retract another.
    if (how === "restore" || error.fix !== undefined) await this.#refuseOldGateway();
    return this.#post(how, ChangedError, error);
  }

  async #post<T>(path: string, schema: Schema<T>, fields: object): Promise<T> {
    const { origin, token, workspace } = this.account;
    const headers = {
      Authorization: `Bearer ${token}`,
      "Content-Type": "application/json",
      "User-Agent": USER_AGENT_PREFIX + VERSION,
    };
    const body = JSON.stringify({ repository: this.#repository, workspace, ...fields });
    const answer = await send(this.account, `/api/memory/${path}`, headers, body);
    try {
      return parseAnswer(origin, answer, schema);
    } catch (error) {
      // A success of another shape may be an old gateway's.
      if (answer.status === 200) await this.#refuseOldGateway();
      throw error;
    }
  }

  async #refuseOldGateway(): Promise<void> {
    const { body } = await send(this.account, "/version", {}, undefined);
    const version = parseJson(z.object({ version: text }), body)?.version;
    if (version && isTooOld(version)) throw new Failure("unsupported", describeOldGateway(this.account.origin));
  }
}
