import * as z from "zod";
import { Lookup } from "../core/memory/lookup.ts";
import { Recollection } from "../core/memory/recollection.ts";
import type { Repository } from "../core/projects/project.ts";
import type { Proof } from "../core/protocol/proof.ts";
import type { Account } from "./account.ts";
import { callGateway } from "./http.ts";

const Named = { signature: z.string(), project: z.string() };
const LookedUp = Lookup.extend(Named);
export type LookedUp = z.infer<typeof LookedUp>;
const Withdrawn = Recollection.extend({ ...Named, headline: z.string() });
const Sighted = z.object({ state: Recollection.shape.state });
const Learned = z.object({ learned: z.array(z.string()), project: z.string() });

/** One repository's memory, over HTTP. */
export class RemoteMemory {
  readonly #account: Account;
  readonly #repository: Repository;

  constructor(account: Account, repository: Repository) {
    this.#account = account;
    this.#repository = repository;
  }

  lookUp(text: string): Promise<LookedUp> {
    return this.#post("lookup", LookedUp, { text });
  }

  sight(sighting: {
    text: string;
    command: string;
    witness: object;
    found?: object | undefined;
  }): Promise<z.infer<typeof Sighted>> {
    return this.#post("sightings", Sighted, sighting);
  }

  learn(proofs: Proof[]): Promise<z.infer<typeof Learned>> {
    return this.#post("proofs", Learned, { proofs });
  }

  withdraw(
    how: "retract" | "forget",
    error: { text?: string; signature?: string; project?: string | undefined },
  ): Promise<z.infer<typeof Withdrawn>> {
    return this.#post(how, Withdrawn, error);
  }

  #post<T>(path: string, schema: z.ZodType<T>, body: object): Promise<T> {
    const from = { repository: this.#repository, workspace: this.#account.workspace };
    return callGateway(this.#account, `/api/memory/${path}`, schema, { ...from, ...body });
  }
}
