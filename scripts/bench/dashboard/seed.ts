import { type SQL, sql } from "drizzle-orm";
import type { Standing } from "../../../src/core/ci/runs.ts";
import { digest } from "../../../src/core/digest.ts";
import type { Summary } from "../../../src/core/insights/summary.ts";
import { toDayNumber } from "../../../src/core/limits.ts";
import type { MemoryState } from "../../../src/core/memory/record.ts";
import { printable, shorten } from "../../../src/core/text/printable.ts";
import { upsertSummaries } from "../../../src/db/errors/summaries.ts";
import { formatCursor } from "../../../src/gateway/web/dashboard/error-query.ts";
import { type RealError, withOtherNumbers } from "../journal/search-corpus.ts";

const PROJECTS = 5;
const BATCH = 2_000;
const DAY_MS = 86_400_000;
const SPAN_MS = 60 * DAY_MS;
const ENDINGS = ["ts", "py", "js", "go", "ts", "py", "rs"];
const LANGUAGE_OF_ENDING = { ts: "typescript", py: "python", js: "javascript", go: "go", rs: "rust" };

/** What a page's address may need to know. */
export interface Seeded {
  busyProject: string;
  /** It has a fifth of the errors, and they are the oldest. */
  dormantProject: string;
  deepCursor: string;
  lastCursor: string;
  rareWord: string;
  message: string;
}

interface Owner {
  workspaceId: string;
  user: { id: string; email: string };
}

const projectIdOf = (number: number): string => `prj_${String(number).padStart(20, "0")}`;
const nameOf = (at: number): string =>
  `k${(at * 7919).toString(26).replace(/\d/g, (digit) => "qrstuvwxyz"[+digit] ?? "")}`;

/** The newest is error 0. One in a thousand was seen 200 times, and one in five three times. */
function errorAt(errors: RealError[], at: number, size: number, now: number): Summary & { projectId: string } {
  const seenCount = at % 1_000 === 7 ? 200 : at % 5 === 0 ? 3 : 1;
  const state: MemoryState =
    at % 250 === 5 ? "anti_pattern" : at % 50 === 0 ? "unproven" : at % 3 ? "seen" : "confirmed";
  const lastSeenAt = now - Math.floor((SPAN_MS * at) / size);
  const firstSeenAt = lastSeenAt - (seenCount > 1 ? 10 * DAY_MS : 0);
  const line = shorten(printable(withOtherNumbers(errors[at % errors.length]?.line ?? "", at)), 200);
  return {
    projectId: projectIdOf(at >= size * (1 - 1 / PROJECTS) ? 0 : 1 + (at % (PROJECTS - 1))),
    signature: `v2:${digest(String(at)).slice(0, 32)}`,
    state,
    headline: `${line} in ${nameOf(at)}`,
    file: `src/${nameOf(at % 40)}/${nameOf(at % 900)}.${ENDINGS[at % ENDINGS.length]}`,
    seenCount,
    firstSeenAt,
    lastSeenAt,
    fixAt: state === "seen" ? null : firstSeenAt,
  };
}

/** One job in each project. Of the errors that were seen three times, half are failing in it and half are flaky. */
function insertCiEvents(user: Owner["user"], now: number): SQL {
  const moment = { branch: "main", commit: "abcdef0", at: now };
  const placed = { ...moment, isDefault: true, tree: "a", attempt: "a", position: now };
  const job = { key: "a", name: "test", command: "npm test" };
  const ran = { type: "ran", job: { ...job, runs: [{ ...placed, reports: [], isGreen: false, committedAt: now }] } };
  const buildTested = (standing: Partial<Standing>): string =>
    JSON.stringify({
      type: "tested",
      ci: {
        runs: Array(3).fill({ ...placed, job: job.key, jobName: job.name, result: "failed" }),
        days: [{ day: toDayNumber(now), failures: 3 }],
        standing: { failures: 3, unsighted: 0, lastFailure: moment, ...standing },
      },
    });
  const failing = buildTested({
    failing: { ...moment, lastAt: now, jobs: [job.name], isUnsure: false, wasFlaky: false },
  });
  const flaky = buildTested({ flaky: { ...moment, failed: 3, runs: 9 } });
  return sql`
    insert into memory_events (workspace_id, project_id, seq, event)
    select workspace_id, project_id, -row_number() over (), event || jsonb_build_object(
      'workspaceId', workspace_id, 'projectId', project_id, 'signature', signature,
      'by', ${JSON.stringify(user)}::jsonb, 'at', ${now}::bigint
    ) from (
      select workspace_id, project_id, 'v2:job' as signature, ${JSON.stringify(ran)}::jsonb as event from summarised_projects
      union all
      select workspace_id, project_id, signature, case when signature < 'v2:8' then ${failing}::jsonb else ${flaky}::jsonb end
      from error_summaries where seen_count = 3
    ) events`;
}

/** Summaries go in by the deliveries' own statement. Logs, outcomes and events are then made from them. */
export async function seed(
  run: (statement: SQL) => Promise<unknown>,
  { workspaceId, user }: Owner,
  errors: RealError[],
  size: number,
): Promise<Seeded> {
  const now = Date.now();
  await run(sql`select set_config('dejabug.workspace_id', ${workspaceId}, false)`);
  for (let from = 0; from < size; from += BATCH) {
    const batch = Array.from({ length: Math.min(BATCH, size - from) }, (_, at) =>
      errorAt(errors, from + at, size, now),
    );
    for (const projectId of new Set(batch.map((error) => error.projectId))) {
      const own = batch.filter((error) => error.projectId === projectId);
      await run(upsertSummaries({ workspaceId, projectId }, { seq: 1, errors: own }));
    }
  }
  await run(sql`insert into summarised_projects select distinct workspace_id, project_id from error_summaries`);
  await run(sql`
    insert into projects (workspace_id, id, name, aliases, seq, created_at)
    select workspace_id, project_id, 'app-' || right(project_id, 1), array['name:app-' || right(project_id, 1)], 1, now()
    from summarised_projects`);
  await run(sql`
    insert into debug_logs (workspace_id, id, project_id, seq, user_id, signature, headline, language, engine, files_read, created_at)
    select workspace_id, 'log_' || substr(project_id, 5) || left(md5(signature || n), 16), project_id,
      2 * row_number() over (order by at), ${user.id}, signature, headline,
      ${JSON.stringify(LANGUAGE_OF_ENDING)}::jsonb ->> right(file, 2),
      case when n > 0 and fix_at is not null then 'memory' else 'rules' end, array[file], to_timestamp(at / 1000.0)
    from error_summaries, generate_series(0, seen_count - 1) n,
      lateral (select first_seen_at + (last_seen_at - first_seen_at) * n / greatest(seen_count - 1, 1) as at) sighting`);
  await run(sql`
    insert into outcomes (workspace_id, log_id, project_id, seq, user_id, result, tool_feedback, created_at)
    select workspace_id, id, project_id, seq + 1, user_id, 'worked', case when seq % 40 = 0 then 'It was quick.' end, created_at
    from debug_logs where seq % 8 = 0`);
  await run(sql`
    insert into memory_events (workspace_id, project_id, seq, event)
    select workspace_id, project_id, seq, jsonb_strip_nulls(jsonb_build_object(
      'type', 'sighted', 'workspaceId', workspace_id, 'projectId', project_id, 'signature', signature, 'logId', id,
      'by', ${JSON.stringify(user)}::jsonb, 'at', floor(extract(epoch from created_at) * 1000), 'headline', headline,
      'text', headline, 'language', language, 'engine', engine, 'filesRead', files_read, 'witness', '{}'::jsonb,
      'offered', '[]'::jsonb
    )) from debug_logs`);
  await run(sql`
    insert into memory_events (workspace_id, project_id, seq, event)
    select o.workspace_id, o.project_id, o.seq, jsonb_strip_nulls(jsonb_build_object(
      'type', 'reported', 'workspaceId', o.workspace_id, 'projectId', o.project_id, 'signature', signature, 'logId', id,
      'by', ${JSON.stringify(user)}::jsonb, 'at', floor(extract(epoch from o.created_at) * 1000),
      'report', jsonb_build_object('result', result, 'toolFeedback', tool_feedback), 'lesson', '{}'::jsonb
    )) from outcomes o join debug_logs l on (l.workspace_id, l.id) = (o.workspace_id, o.log_id)`);
  await run(insertCiEvents(user, now));

  const old = Math.floor(size * 0.9);
  return {
    busyProject: projectIdOf(1),
    dormantProject: projectIdOf(0),
    deepCursor: formatCursor(errorAt(errors, old, size, now)),
    lastCursor: formatCursor(errorAt(errors, size - 10, size, now)),
    rareWord: nameOf(old + 50),
    message: errorAt(errors, 3, size, now).headline,
  };
}
