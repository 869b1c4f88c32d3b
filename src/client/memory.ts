import * as z from "zod/mini";
import type { Schema } from "../core/json.ts";
import type { Repository } from "../core/projects/project.ts";
import type { Proof } from "../core/protocol/proof.ts";
import type { Account } from "./account.ts";
import { callGateway } from "./http.ts";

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
  presence: z.optional(z.enum(["present", "absent", "drifted"])),
  applies: z.optional(z.boolean()),
});
const held = { state: text, fix: z.optional(Fix) };
const named = { signature: text, project: text };
const Another = z.looseObject({ ...held, headline: text, failed_fixes: z.optional(z.array(Attributed)) });

const LookedUp = z.looseObject({
  ...held,
  ...named,
  seen_count: z.number(),
  url: maybeText,
  weakness: maybeText,
  other_fixes: z.optional(z.array(z.extend(Fix, { state: text }))),
  ruled_out_causes: z.optional(z.array(z.looseObject({ ...attributed, real_cause: maybeText }))),
  failed_fixes: z.array(Attributed),
  earlier_fixes: z.optional(z.array(z.looseObject({ ...attributed, ended: text }))),
  similar: z.array(Another),
  other_errors: z.optional(z.array(Another)),
});
export type LookedUp = z.infer<typeof LookedUp>;

const Withdrawn = z.extend(Another, { ...named, other_fixes: LookedUp.shape.other_fixes });

const Learned = z.object({
  learned: z.array(text),
  project: text,
  /** An older gateway gives none. `fix` is for `retract --fix`, and absent when the proof confirmed a teammate's fix. */
  fixes: z.optional(z.array(z.object({ proof: text, headline: text, signature: text, fix: z.optional(z.number()) }))),
});
export type Learned = z.infer<typeof Learned>;

/** One repository's memory, over HTTP. */
export class RemoteMemory {
  readonly account: Account;
  readonly #repository: Repository;

  constructor(account: Account, repository: Repository) {
    this.account = account;
    this.#repository = repository;
  }

  lookUp(error: string): Promise<LookedUp> {
    return this.#post("lookup", LookedUp, { text: error });
  }

  sight(sighting: {
    text: string;
    command: string;
    witness: object;
    files: object;
    foundFixes: object[];
  }): Promise<{ state: string }> {
    return this.#post("sightings", z.object({ state: z.string() }), sighting);
  }

  learn(proofs: Proof[]): Promise<Learned> {
    return this.#post("proofs", Learned, { proofs });
  }

  withdraw(
    how: "retract" | "forget",
    error: { text?: string; signature?: string; project?: string | undefined; fix?: number | undefined },
  ): Promise<z.infer<typeof Withdrawn>> {
    return this.#post(how, Withdrawn, error);
  }

  #post<T>(path: string, schema: Schema<T>, body: object): Promise<T> {
    const from = { repository: this.#repository, workspace: this.account.workspace };
    return callGateway(this.account, `/api/memory/${path}`, schema, { ...from, ...body });
  }
}
