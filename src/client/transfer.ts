import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { Failure } from "../core/failure.ts";
import { ProjectRef, type Repository } from "../core/projects/project.ts";
import { Outcome } from "../core/transfer/rows.ts";
import type { Account } from "./account.ts";
import { timeoutMs } from "./gateway.ts";
import { type HttpAnswer, parseAnswer, send } from "./http.ts";

/** A batch is far more work than the calls that the usual deadline is for. */
const BATCH_MS = 60_000;
const RETRY_AFTER_MS = [500, 2_000, 5_000];
const TRANSIENT_CODES = ["timeout", "unavailable", "rate_limited"];
/** How long one batch waits in all for its workspace to come under the rate limit. */
const THROTTLED_SECONDS = 600;

const Paged = z.object({ next_cursor: z.string().optional() });
type Paged = z.infer<typeof Paged>;

const BackupPage = Paged.extend({
  text: z.string(),
  counts: z.record(z.string(), z.number()),
  note: z.string().optional(),
  project: ProjectRef.optional(),
});
type BackupPage = z.infer<typeof BackupPage>;

const DocumentPage = Paged.extend({
  head: z.record(z.string(), z.unknown()),
  lists: z.record(z.string(), z.array(z.unknown())),
  repeats_session: z.boolean(),
});
export type DocumentPage = z.infer<typeof DocumentPage>;

const Imported = z.object({ outcomes: z.array(Outcome) });
const Restored = Imported.extend({ is_own: z.boolean(), is_contribution: z.boolean().default(false) });

export type WhichProject = { project: string } | { repository: Repository };

/** One workspace's exports and imports, over HTTP. Every call is safe to repeat, so a passing failure is retried. */
export class RemoteTransfer {
  readonly #account: Account;

  constructor(account: Account) {
    this.#account = account;
  }

  /** The name of the workspace that the key is for. */
  async workspace(): Promise<string> {
    const { token, origin } = this.#account;
    const headers = { Authorization: `Bearer ${token}` };
    const answer = await waitOutRateLimit(() => send(this.#account, "/api/me", headers, undefined));
    return parseAnswer(origin, answer, z.object({ workspace: z.string() })).workspace;
  }

  /** Of the whole workspace, or of `only` one project. */
  async *backup(only?: WhichProject): AsyncGenerator<BackupPage> {
    for await (const page of this.#pages("backup", BackupPage, { ...only })) {
      // Such a gateway sends every project.
      if (only && !page.project) throw new Failure("refused", "This gateway is too old to back up one project.");
      yield page;
    }
  }

  document(format: "recorder" | "toolkit", project: string | undefined): AsyncGenerator<DocumentPage> {
    return this.#pages("export", DocumentPage, { format, project });
  }

  /** The project that an import goes to, made if it is new. */
  destination(which: WhichProject): Promise<ProjectRef> {
    return this.#post("destination", ProjectRef, which);
  }

  async import(project: string, rows: object[]): Promise<Outcome[]> {
    return (await this.#post("import", Imported, { project, rows })).outcomes;
  }

  /** With `into`, all the rows go to that project, under the user's own name. */
  restore(header: object, projects: object[], rows: object[], into?: string): Promise<z.infer<typeof Restored>> {
    return this.#post("restore", Restored, { header, projects, rows, into });
  }

  async *#pages<Page extends Paged>(path: string, schema: z.ZodType<Page>, body: object): AsyncGenerator<Page> {
    let cursor: string | undefined;
    do {
      const page: Page = await this.#post(path, schema, { ...body, cursor });
      yield page;
      cursor = page.next_cursor;
    } while (cursor !== undefined);
  }

  async #post<T>(path: string, schema: z.ZodType<T>, fields: object): Promise<T> {
    const { token, origin, workspace } = this.#account;
    const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
    const body = JSON.stringify({ ...fields, workspace });
    const ms = timeoutMs(BATCH_MS);
    const request = (): Promise<HttpAnswer> => send(this.#account, `/api/transfer/${path}`, headers, body, { ms });
    for (let attempt = 0; ; attempt++) {
      try {
        const answer = await waitOutRateLimit(request);
        // A proxy in front of the gateway may have a lower limit, and refuses in its own words.
        if (answer.status === 413) throw new Failure("too_large", `The request is too large for ${origin}.`);
        return parseAnswer(origin, answer, schema);
      } catch (error) {
        const wait = RETRY_AFTER_MS[attempt];
        if (wait === undefined || !(error instanceof Failure && TRANSIENT_CODES.includes(error.code))) throw error;
        await sleep(wait);
      }
    }
  }
}

/** On a 429, waits for Retry-After and repeats the request. That does not count as a retry. */
async function waitOutRateLimit(request: () => Promise<HttpAnswer>): Promise<HttpAnswer> {
  for (let waited = 0; ; ) {
    const answer = await request();
    const seconds = Math.max(Number(answer.retryAfter), 1);
    waited += seconds;
    if (answer.status !== 429 || Number.isNaN(seconds) || waited > THROTTLED_SECONDS) return answer;
    await sleep(seconds * 1_000);
  }
}
