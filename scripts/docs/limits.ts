import { readFileSync } from "node:fs";
import * as z from "zod";
import * as sentForms from "../../durable-objects/forms/sent-forms.ts";
import * as projects from "../../durable-objects/gate/project-store.ts";
import * as sockets from "../../durable-objects/hub/sockets.ts";
import * as hasher from "../../durable-objects/passwords/password-hasher.ts";
import * as hook from "../../src/cli/hook/event.ts";
import * as condenser from "../../src/cli/input/json-condenser.ts";
import * as ciRun from "../../src/cli/run/ci/report.ts";
import * as logs from "../../src/cli/serve/logs.ts";
import * as importFile from "../../src/cli/transfer/import-file.ts";
import * as names from "../../src/core/accounts/names.ts";
import * as errorRuns from "../../src/core/ci/error-runs.ts";
import * as ciJobs from "../../src/core/ci/jobs.ts";
import * as ciReport from "../../src/core/ci/report.ts";
import * as value from "../../src/core/debug/value.ts";
import * as describe from "../../src/core/errors/describe.ts";
import * as lines from "../../src/core/errors/lines.ts";
import * as reader from "../../src/core/errors/log/reader.ts";
import * as recognise from "../../src/core/errors/recognise.ts";
import * as scan from "../../src/core/errors/scan.ts";
import * as journal from "../../src/core/journal/rows.ts";
import * as json from "../../src/core/json.ts";
import { DEFAULT_STORAGE, formatSize, parseSize } from "../../src/core/limits.ts";
import * as metadata from "../../src/core/oauth/client.ts";
import * as capture from "../../src/core/protocol/capture.ts";
import * as instruments from "../../src/core/protocol/instruments.ts";
import * as messages from "../../src/core/protocol/messages.ts";
import * as operations from "../../src/core/protocol/operations.ts";
import * as proof from "../../src/core/protocol/proof.ts";
import * as rateLimit from "../../src/core/rate-limit.ts";
import * as fields from "../../src/core/search/fields.ts";
import * as query from "../../src/core/search/query.ts";
import * as words from "../../src/core/search/words.ts";
import * as backup from "../../src/core/transfer/backup.ts";
import * as batches from "../../src/core/transfer/batches.ts";
import * as presets from "../../src/db/journal/presets.ts";
import * as oauth from "../../src/db/oauth.ts";
import * as account from "../../src/gateway/api/account.ts";
import * as body from "../../src/gateway/http/request-body.ts";
import * as dispatch from "../../src/gateway/mcp/dispatch.ts";
import * as present from "../../src/gateway/mcp/tools/shared/present.ts";
import type { Tool } from "../../src/gateway/mcp/tools/shared/tool.ts";
import * as oauthRoutes from "../../src/gateway/oauth/routes.ts";
import * as credentials from "../../src/gateway/services/accounts/credentials.ts";
import * as teams from "../../src/gateway/services/accounts/teams.ts";
import * as throttle from "../../src/gateway/services/auth/throttle.ts";
import * as clients from "../../src/gateway/services/oauth/clients.ts";
import * as password from "../../src/gateway/services/sign-in/password.ts";
import * as documents from "../../src/gateway/services/transfer/documents.ts";
import * as fixForm from "../../src/gateway/web/dashboard/error/edit.tsx";
import * as errorQuery from "../../src/gateway/web/dashboard/error-query.ts";
import * as breaking from "../../src/relay/bisect/breaking-hunks.ts";
import * as commits from "../../src/relay/bisect/commits.ts";
import * as boundary from "../../src/relay/bisect/search.ts";
import * as steadiness from "../../src/relay/bisect/steadiness.ts";
import * as errors from "../../src/relay/capture/errors.ts";
import * as events from "../../src/relay/capture/events.ts";
import * as loads from "../../src/relay/connected/loads.ts";
import * as findings from "../../src/relay/debug/probe/findings.ts";
import * as recorder from "../../src/relay/debug/probe/recorder.ts";
import * as report from "../../src/relay/debug/probe/report.ts";
import * as breakpoints from "../../src/relay/debug/targets/breakpoint-list.ts";
import * as targets from "../../src/relay/debug/targets/targets.ts";
import * as sources from "../../src/relay/evidence/sources.ts";
import * as readGrant from "../../src/relay/files/read-grant.ts";
import * as files from "../../src/relay/operations/files.ts";
import * as receiver from "../../src/relay/page/report-receiver.ts";
import * as wire from "../../src/relay/page/wire.ts";
import * as proofs from "../../src/relay/proof/build-proofs.ts";
import * as compare from "../../src/relay/proof/compare.ts";
import * as experiment from "../../src/relay/proof/experiment.ts";
import * as hunks from "../../src/relay/proof/hunks.ts";
import * as jobs from "../../src/relay/run/jobs.ts";
import * as scratch from "../../src/relay/scratch/plan.ts";
import * as snapshot from "../../src/relay/trace/node/snapshot.ts";
import * as tracePlan from "../../src/relay/trace/plan.ts";
import * as recording from "../../src/relay/trace/record.ts";
import * as traces from "../../src/relay/trace/traces.ts";
import { table } from "./table.ts";

type Schema = z.core.JSONSchema.JSONSchema;
type Row = [what: string, limit: string, pastIt: string];
/** A schema has no figure once its bound is removed. */
type Figure = number | null | undefined;

const KB = 1024;
const MB = KB * KB;
const TIME_UNITS: [string, number][] = [
  ["year", 365 * 86_400_000],
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
  ["second", 1_000],
];

const INVALID = "`invalid_argument`. An import skips the row";
const SKIPPED = "The row is skipped, and listed as invalid";

const PREAMBLE = `# Limits

<!-- Written from the source's constants by \`npm run docs\`. Edit scripts/docs/limits.ts, not this page. -->

The limits of size, number, time and rate that you can meet, and what happens past each. A refusal names its cause: over
MCP as \`isError\` with a \`code\`, and over HTTP with the status given here. A KB is ${count(KB)} bytes.

There is no limit on the number of errors, of sessions, or of a team's members.`;

const TOPICS: Record<string, Row[]> = {
  Requests: [
    ["A JSON body, on `/mcp` and `/api`", size(body.MAX_CALL_BYTES), "413, `too_large`"],
    ["Nesting in a JSON body", `${count(json.MAX_JSON_DEPTH)} levels`, "413, `too_large`"],
    ["A form", size(body.MAX_FORM_BYTES), "413"],
    ["The dashboard's form for a fix", size(fixForm.FIX_FORM.maxBytes), "413"],
    [
      "A form's answer, kept for a reload",
      `${time(sentForms.ANSWER_MS)} and ${size(sentForms.MAX_ANSWER_BYTES)}`,
      "The page says that the form was sent before, and nothing is done",
    ],
    [
      "One tool call",
      time(dispatch.DEADLINE_MS),
      "`timeout`. A command that runs longer answers `pending`: repeat the call to wait for it",
    ],
    [
      "An answer, unless it is a page or an export",
      chars(present.ANSWER_CHARS),
      "Texts and lists are shortened, and `cut` names them",
    ],
  ],
  Rates: [
    [
      "Requests from one workspace",
      `${count(rateLimit.DEFAULT_RATE)} a second, or [\`DEJABUG_RATE_LIMIT\`](hosting.md#settings). A burst may use ${time(rateLimit.BURST_SECONDS * 1_000)} of that at once`,
      "429, with `Retry-After`",
    ],
    [
      "`debug_error` answers in a workspace",
      "None, until you set a [quota](operations.md#quotas)",
      "`limit_reached`, with the time of the reset",
    ],
    ["Pages, from one IP address", rate("page"), "429, with `Retry-After`"],
    ["Token and revocation requests, from one IP address", rate("token"), "429, with `Retry-After`"],
    ["Client registrations, from one IP address", rate("register"), "429, with `Retry-After`"],
    ["Device codes, from one IP address", rate("device"), "429, with `Retry-After`"],
    ["Fetches of clients' documents, from one IP address", rate("document"), "429, with `Retry-After`"],
    ["Password checks, from one IP address", rate("password-hash"), "429, with `Retry-After`"],
    ["Sign-ups by password, from one IP address", rate("sign-up"), "429, with `Retry-After`"],
    [
      "Wrong passwords for an account, from one IP address or one browser that has signed in to it",
      rate("password-from-address"),
      "429, with `Retry-After`",
    ],
    [
      "Wrong passwords for an account, from anywhere",
      rate("password-from-anywhere"),
      "429, except where it has signed in before",
    ],
    ["Wrong device codes, by one user", rate("user-code"), "429, with `Retry-After`"],
    ["Changes to accounts, teams and keys, by one user", rate("account-change"), "429, with `Retry-After`"],
    ["Passwords waiting to be checked in the gateway", count(hasher.MAX_WAITING), "503"],
  ],
  "Accounts and workspaces": [
    ["Teams that a user owns", count(teams.MAX_TEAMS_OWNED), "Making another is `refused`, except for the operator"],
    [
      "Teams that a user is in",
      count(teams.MAX_TEAMS_JOINED),
      "Joining another is `refused`, except when the operator adds the user",
    ],
    ["A team's open invitations", count(teams.MAX_OPEN_INVITATIONS), "`refused`"],
    ["A user's live keys", count(credentials.MAX_LIVE_KEYS), "`refused`, except for the operator"],
    ["The life of a key that expires", time(account.TEN_YEARS * 1_000), "`invalid_argument`"],
    ["An email address", chars(names.Email.in.maxLength), "Refused, naming the field"],
    [
      "A team's name",
      chars(1 + readFigure("src/core/accounts/names.ts", /WorkspaceName =[^;]*?\{0,(\d+)\}/)),
      "Refused, naming the field",
    ],
    ["A key's or client's name", chars(names.Label.in.maxLength), "Refused, naming the field"],
    [
      "A password",
      `${count(password.PASSWORD_LENGTH.min)} to ${chars(password.PASSWORD_LENGTH.max)}`,
      "The form says so",
    ],
    [
      "A workspace's projects",
      count(projects.MAX_PROJECTS),
      "`limit_reached`. A relay for a new project says so, and stops",
    ],
    [
      "What a workspace stores, or all the teams that one user made",
      `${formatSize(parseSize(DEFAULT_STORAGE))}, or [the operator's limit](operations.md#quotas)`,
      "`limit_reached`. Reading and deleting go on",
    ],
    ["A workspace's presets", count(journal.MAX_PRESETS), "`limit_reached`. An import lists the row as invalid"],
    ["Presets in one list", count(presets.PRESETS_LISTED), "The rest are not in that answer"],
    ["One user's relays in a workspace", count(sockets.MAX_RELAYS), "429. The relay says so, and keeps trying"],
  ],
  "OAuth clients": [
    ["A registration", size(oauthRoutes.MAX_REGISTRATION_BYTES), "413"],
    ["A client's metadata document", size(clients.MAX_DOCUMENT_BYTES), "`invalid_client`"],
    [
      "The key set at its `jwks_uri`",
      size(clients.MAX_KEY_SET_BYTES),
      `503, with the cause. A set that was read within ${time(clients.KEYS_OUTAGE_MS)} is still used`,
    ],
    ["Keys in a set", count(findMaxItems(metadata.KeySet.shape.keys)), "400"],
    ["Redirect URIs", count(findMaxItems(metadata.ClientMetadata.shape.redirect_uris)), "400"],
    ["One redirect URI", chars(metadata.Redirect.maxLength), "400"],
    ["Clients that nobody has approved", count(oauth.MAX_UNAPPROVED_CLIENTS), "The oldest are deleted"],
    ["Device codes", count(oauth.MAX_DEVICE_CODES), "The oldest are deleted"],
  ],
  "Error text": [
    [
      "Its length",
      chars(reader.MAX_TEXT_LENGTH),
      "All of it is read, and [the parts that may explain the failure](#long-logs) are kept. The answer says so",
    ],
    ["Its lines", count(reader.MAX_TEXT_LENGTH / reader.MIN_LINE_COST), "As for its length"],
    ["One line", chars(lines.MAX_LINE_LENGTH), "The rest of the line is not searched"],
    [
      "Lines of failure reports",
      `About ${count(scan.BUDGET)}`,
      `Of the rest, only the log's last ${count(scan.LAST_LINES)} lines are read`,
    ],
    [
      "Lines of failure reports from one tool",
      `About ${count(scan.BUDGET_OF_A_FORMAT)}`,
      `That tool's later reports are read only in the log's last ${count(scan.LAST_LINES)} lines`,
    ],
    ["Errors in it", count(recognise.MAX_ERRORS), "The rest are not listed"],
    ["Frames of one error", count(describe.MAX_FRAMES), "The rest are not listed"],
    ["Causes of one error", count(describe.MAX_CAUSES), "The rest are not listed"],
    [
      "A JSON message to the hook, the bridge or `explain --jsonl`, not counting its log",
      chars(condenser.MAX_KEPT_CHARS),
      "The hook is silent, the bridge exits, and `explain` refuses that line",
    ],
    [
      "The hook's time to read a long input",
      time(hook.INPUT_MS + hook.MORE_MS_WHEN_LONG),
      "[The hook](clients.md#the-claude-code-hook) gives up silently",
    ],
  ],
  CI: [
    [
      "Failures recorded from one run",
      count(ciReport.CI_LIMITS.failures),
      "The rest are left out, and the log says so",
    ],
    ["Earlier failures that one run can end", count(ciReport.CI_LIMITS.watched), "The rest wait for the next run"],
    [
      "An error's runs",
      `${count(errorRuns.RUNS_KEPT.onDefault)} on the default branch, and ${count(errorRuns.RUNS_KEPT.elsewhere)} on others`,
      "The oldest go, except those that say since when it fails or passes",
    ],
    ["An error's failures in CI that keep their text", count(errorRuns.RUNS_KEPT.sightings), "Later ones are counted"],
    [
      "A project's jobs",
      `${count(ciJobs.JOBS_KEPT.jobs)} on the default branch and as many on others, with ${count(ciJobs.JOBS_KEPT.runs)} runs each`,
      "The oldest go",
    ],
    [
      "Waiting for the gateway",
      `${time(ciRun.CI_PATIENCE.slowMs + ciRun.CI_PATIENCE.aliveMs)} for a sign of life, and ${time(ciRun.CI_PATIENCE.answerMs)} for each of two requests`,
      "The run is not recorded, and the command's exit code stands",
    ],
  ],
  "The journal": [
    ["An id", chars(journal.CHARS.id), INVALID],
    ["A title", chars(journal.CHARS.title), INVALID],
    ["An error type, language, framework or preset name", chars(journal.CHARS.label), INVALID],
    ["An environment", chars(journal.CHARS.short), INVALID],
    ["A trace, snippet or output", chars(journal.CHARS.huge), INVALID],
    ["Any other text", chars(journal.CHARS.long), INVALID],
    ["A session's tags", count(journal.MAX_TAGS), INVALID],
    ["One tag", chars(journal.CHARS.tag), INVALID],
    ["A description, once a summary or diagnosis is added", chars(journal.CHARS.long), "`too_large`"],
    ["A session's fixes, or its commands, read at once", count(journal.ENTRIES_READ), "The latest are shown"],
  ],
  "Imports and backups": [
    [
      "Rows in one `import_sessions`",
      count(documents.MAX_DOCUMENT_ROWS),
      "`too_large`, which points to `dejabug import`",
    ],
    [
      "Rows in one request of `dejabug import`",
      count(batches.BATCH.rows),
      "The command splits the file into several requests",
    ],
    ["One row of a file", chars(importFile.MAX_ROW_CHARS), SKIPPED],
    ["Files in a pack's entry", count(findMaxItems(journal.Chain.shape.files)), SKIPPED],
    ["An event in a backup", `${count(backup.MAX_EVENT_BYTES)} bytes`, SKIPPED],
    ["An event's error text", chars(reader.MAX_TEXT_LENGTH), SKIPPED],
    ["Any other text in an event", chars(backup.MAX_STRING_CHARS), SKIPPED],
    ["A list in an event", `${count(backup.MAX_ITEMS)} items`, SKIPPED],
    ["An event's date", `${time(backup.CLOCK_SKEW_MS)} in the future`, SKIPPED],
  ],
  Search: [
    ["A search box on the dashboard", chars(errorQuery.SEARCH_CHARS), "The box takes no more"],
    ["A word", chars(words.WORD_CHARS), "The rest of the word is not searched"],
    [
      "A camelCase name that is found by its parts",
      `${chars(words.NAME.chars)} and ${count(words.NAME.parts)} parts`,
      "It is indexed as one word only",
    ],
    [
      "A query",
      `${count(query.QUERY_WORDS)} distinct words`,
      `The first ${count(query.QUERY_WORDS / 2)} and the last ${count(query.QUERY_WORDS / 2)} are used`,
    ],
    [
      "A session's description, trace and environment",
      `${count(fields.FIELD_WORDS)} distinct words`,
      "Words with digits are left out of the index first, then the middle of the text. All of it is still stored",
    ],
    ["Parts of the names in a session", count(fields.NAME_PARTS), "The rest are not indexed"],
    [
      "Its fixes' descriptions and notes, and its command lines",
      `${count(fields.FIELD_WORDS)} distinct words`,
      "The rest are not indexed",
    ],
    [
      "Its fixes' code, and its commands' output",
      `${count(fields.FIELD_WORDS)} distinct words`,
      "The rest are not indexed",
    ],
    [
      "Any one text of a fix or command",
      `${count(fields.TEXT_WORDS)} distinct words`,
      "Words with digits are left out of the index first, then the middle of the text",
    ],
  ],
  "The relay": [
    [
      "A message, in either direction",
      size(messages.MAX_MESSAGE_BYTES),
      "The call fails with `too_large`. A larger message that is sent anyway closes the socket",
    ],
    ["Nesting in its answer", `${count(json.MAX_JSON_DEPTH)} levels`, "`too_large`"],
    ["Its time to answer a quick request, such as a read", time(operations.getDeadlineMs("read_capture")), "`timeout`"],
    ["Its time to answer when a program is involved", time(operations.getDeadlineMs("try_fixes")), "`timeout`"],
    ["A file that it reads", size(readGrant.MAX_FILE_BYTES), "`too_large`"],
    ["A source map", size(readGrant.MAX_MAP_BYTES), "The map is not used"],
    ["One `read_file`", chars(files.WINDOW_CHARS), "Fewer lines are given"],
    ["One line in `read_file`", chars(files.LINE_CHARS), "The line is shortened, and the answer lists it"],
    ["Files whose source `debug_error` reads", count(sources.MAX_FILES), "The rest are not read"],
    ["Running debug targets", count(targets.MAX_RUNNING), "`too_large`"],
    ["Breakpoints in one target", count(breakpoints.MAX_BREAKPOINTS), "`too_large`"],
    ["A target that gets no call", time(targets.IDLE_MS), "It is stopped"],
    ["Running commands of one kind", count(jobs.MAX_RUNNING), "`rate_limited`"],
    [
      "[Added log statements](web-apps.md#adding-log-statements) in a checkout",
      count(instruments.INSTRUMENT_LIMITS.listed),
      "`limit_reached`",
    ],
  ],
  Bisecting: [
    ["Commits searched with no known pass", count(commits.MAX_COMMITS_BACK), "The answer says how far it looked"],
    ["Commits that fail in another way", count(boundary.MAX_SKIPPED), "`unknown`, with the commits that are left"],
    ["Failures of one run that are followed", count(steadiness.MAX_FOLLOWED), "The rest are left out"],
    [
      "Finding the hunks that break it",
      `${count(breaking.CUTTING.runs)} runs or ${time(breaking.CUTTING.ms)}`,
      "The diff may have more, and the answer says so",
    ],
  ],
  "Proving a fix": [
    [
      "The sources in a [scratch copy](proof.md#scratch-copies)",
      tree(scratch.SOURCE_LIMIT),
      "Folders outside the root are left out. If it still does not fit, no experiment is run, and the answer says why",
    ],
    ["One ignored folder in a copy", tree(scratch.ONE_OUTPUT_LIMIT), "It is left out"],
    ["All ignored files in a copy", tree(scratch.OUTPUT_LIMIT), "The rest are left out"],
    [
      "Installed packages, when they cannot be linked",
      tree(scratch.PACKAGE_LIMIT),
      "No experiment is run, and the answer says why",
    ],
    ["Changed files in an experiment", count(compare.COMPARED_FILES), "The rest stay as they are"],
    ["Hunks in one file", count(hunks.MAX_HUNKS_IN_FILE), "The file counts as one hunk"],
    [
      "Cutting a change down to the fix",
      `${count(experiment.MINIMIZING.runs)} runs or ${time(experiment.MINIMIZING.ms)}`,
      "The changed files that are connected to the failure are stored, with no control run",
    ],
    [
      "Files followed to find those",
      `${count(loads.MAX_FILES)} files or ${size(loads.MAX_CHARS)}`,
      "The rest do not count as connected",
    ],
    ["A fix's diff", chars(proof.MAX_DIFF_CHARS), "The files that fit are stored, and the rest are named"],
    [
      "A fix that is learned with no control run and no `debug_verify`",
      `${count(proofs.LARGE.files)} files and ${count(proofs.LARGE.lines)} lines`,
      "It is not stored, as too large to be one fix",
    ],
  ],
  Probes: [
    [
      "Hits of a probe or logpoint",
      count(findings.CAPS.hits),
      `A probe goes on with ${count(findings.CAPS.hitsPerTest)} for each test, and with ${count(findings.CAPS.leastHitsPerTest)} after ${count(findings.CAPS.manyHits)} hits. Otherwise it is no longer watched. [A few hits are shown](debugging.md#probing)`,
    ],
    ["One variable shown `whole`", chars(value.CAPTURE.chars), "It is shortened"],
    ["All variables shown `whole`", chars(report.WHOLE_CHARS), "They are shortened"],
    ["Caught exceptions from one place", count(findings.CAPS.throwsPerPlace), "Only uncaught ones are watched"],
    ["Caught exceptions in a thread", count(findings.CAPS.throws), "Only uncaught ones are watched"],
    [
      "Time spent reading values at hits, in a run",
      time(recorder.READING_MS),
      `Each test gets ${count(findings.CAPS.leastHitsPerTest)} more hits`,
    ],
    ["Time spent reading values at exceptions, in a run", time(recorder.READING_MS), "Only uncaught ones are watched"],
    [
      "A probed command",
      `${time(jobs.DEFAULT_TIMEOUT_MS)}, or its \`timeoutMs\``,
      "It is stopped, and `running_at` says where it was",
    ],
    [
      "A report",
      `About ${chars(report.BUDGET.first)}, and ${count(report.BUDGET.nextProbe)} more for each probe after the first`,
      "Values are shortened",
    ],
  ],
  Traces: [
    [
      "Calls of one function in one statement of a test",
      `The first ${count(tracePlan.BOUNDS.firstCalls)} and the last ${count(tracePlan.BOUNDS.lastCalls)}`,
      "The others are counted, and one that throws the error is kept",
    ],
    ["Steps in a call", count(2 * tracePlan.BOUNDS.steps), "Steps are dropped from the middle"],
    ["Statements in a test", count(2 * tracePlan.BOUNDS.statements), "Statements are dropped from the middle"],
    ["Calls in a test", count(tracePlan.BOUNDS.calls), "The earliest are dropped"],
    [
      "Failed tests whose calls are kept, in a process",
      count(tracePlan.BOUNDS.failedTests),
      "To see another, run the command again with its name as `test`",
    ],
    ["A recorded string, in JavaScript", chars(snapshot.STRING_CHARS), "The rest is only counted"],
    [
      "A recorded string, in Python",
      `${chars(value.CAPTURE.chars)}, or ${count(readFigure("src/relay/debug/python/agent/values.py", /^_SHORT_CHARS = ([\d_]+)$/m))} once a value has had its share of text`,
      "The rest is only counted",
    ],
    [
      "What is read of a run's recordings",
      `${count(Object.values(recording.MAX_BYTES).reduce((sum, bytes) => sum + bytes))} bytes`,
      "The rest is left out, and the answer says so",
    ],
    [
      "Traces that a relay keeps",
      `${count(traces.KEPT.traces)}, for ${count(traces.KEPT.minutes)} minutes`,
      "`not_found`",
    ],
  ],
  "Dev servers": [
    ["`--log` files of `dejabug serve`", count(logs.MAX_LOGS), "It says so, and does not start"],
    [
      "A source's ordinary events",
      `${count(events.ORDINARY.events)}, within ${chars(events.ORDINARY.chars)}`,
      "The oldest are dropped, and a reader is told how many",
    ],
    [
      "A source's error events",
      `${count(events.ERRORS.events)}, within ${chars(events.ERRORS.chars)}`,
      "The oldest are dropped, and a reader is told how many",
    ],
    ["A source's distinct errors", count(errors.PER_SOURCE), "The oldest are dropped"],
    ["Errors in a status", count(capture.MAX_CAPTURED_ERRORS), "They are taken from each source in turn"],
    ["One captured line", chars(capture.SIGNAL_CHARS), "It is shortened"],
    ["Agents whose place in the events is remembered", count(events.MAX_READERS), "The one idle longest is forgotten"],
    ["A report from a page", size(wire.REPORT_BYTES), "413"],
    ["Events from pages", `${count(receiver.EVENTS_A_SECOND)} a second`, "429"],
  ],
};

const LONG_LOGS = `## Long logs

On your machine a log's length has no limit. \`dejabug explain\`, \`dejabug memory\`, \`dejabug run\`, the hook, the bridge
and the relay read it as a stream of UTF-8, and keep its end and the parts that may explain its failure. A log that is
sent straight to the gateway must fit in a request's body. In a long log, a line of more than
${chars(reader.BLOCK_LENGTH + 2 * reader.LONG_LINE_END)} keeps only its two ends.`;

const ARGUMENTS = `## Tool arguments

Past one of these, the call fails with \`invalid_argument\`, which names the argument and its limit. \`[]\` stands for
each item of a list, and \`*\` for each value of an object.`;

export function limitReference(tools: readonly Tool[]): string {
  const topics = Object.entries(TOPICS).flatMap(([title, rows]) => [
    `## ${title}`,
    table(["What", "Limit", "Past it"], rows),
  ]);
  const argumentTable = table(["Argument", "Limit", "Tools"], listArgumentRows(tools));
  return `${[PREAMBLE, ...topics, LONG_LOGS, ARGUMENTS, argumentTable].join("\n\n")}\n`;
}

/** Tools that give an argument the same limit share a row. */
function listArgumentRows(tools: readonly Tool[]): string[][] {
  const rows = new Map<string, string[]>();
  for (const { name, input } of tools)
    for (const [path, limit] of listBounds(z.toJSONSchema(input, { io: "input" }), "")) {
      const key = `${path} ${limit}`;
      const earlier = rows.get(key)?.[2];
      rows.set(key, [`\`${path}\``, limit, earlier ? `${earlier}, \`${name}\`` : `\`${name}\``]);
    }
  return [...rows].sort(([a], [b]) => (a.toLowerCase() < b.toLowerCase() ? -1 : 1)).map(([, row]) => row);
}

function listBounds(schema: Schema | Schema["items"], path: string): [path: string, limit: string][] {
  if (typeof schema !== "object" || Array.isArray(schema)) return [];
  const bound = describeBound(schema);
  const inner = [
    ...Object.entries(schema.properties ?? {}).flatMap(([name, field]) =>
      listBounds(field, path ? `${path}.${name}` : name),
    ),
    ...listBounds(schema.items, `${path}[]`),
    ...listBounds(schema.additionalProperties, `${path}.*`),
    ...(schema.anyOf ?? []).flatMap((choice) => listBounds(choice, path)),
  ];
  return bound ? [[path, bound], ...inner] : inner;
}

function describeBound({ maxLength, maxItems, minimum, maximum }: Schema): string | undefined {
  if (maxLength !== undefined) return chars(maxLength);
  if (maxItems !== undefined) return `${count(maxItems)} items`;
  // Zod gives every integer this maximum.
  if (maximum === undefined || maximum === Number.MAX_SAFE_INTEGER) return undefined;
  return minimum === undefined ? count(maximum) : `${count(minimum)} to ${count(maximum)}`;
}

function findMaxItems(list: z.ZodType): Figure {
  return z.toJSONSchema(list, { io: "input" }).maxItems;
}

/** For a figure that cannot be imported. It is the pattern's first group. */
function readFigure(path: string, pattern: RegExp): number {
  const digits = pattern.exec(readFileSync(new URL(`../../${path}`, import.meta.url), "utf8"))?.[1];
  if (!digits) throw new Error(`${path} has nothing that matches ${pattern}.`);
  return Number(digits.replaceAll("_", ""));
}

/** Every figure passes through here, so a constant that was renamed or removed stops the page from being written. */
function count(figure: Figure): string {
  if (typeof figure !== "number" || !Number.isFinite(figure))
    throw new Error(`A limit is ${figure}. Was its constant renamed?`);
  return figure.toLocaleString("en-US");
}

function chars(figure: Figure): string {
  return `${count(figure)} characters`;
}

function size(bytes: number): string {
  return bytes >= MB ? `${count(bytes / MB)} MB` : `${count(bytes / KB)} KB`;
}

function tree(limit: { files: number; bytes: number }): string {
  return `${count(limit.files)} files and ${size(limit.bytes)}`;
}

/** In the largest unit that divides it. */
function time(ms: number): string {
  const [unit, length] = TIME_UNITS.find(([, each]) => ms % each === 0) ?? ["millisecond", 1];
  return `${count(ms / length)} ${unit}${ms === length ? "" : "s"}`;
}

function rate(name: throttle.Limit): string {
  const [attempts, seconds] = throttle.LIMITS[name];
  return `${count(attempts)} per ${time(seconds * 1_000).replace(/^1 /, "")}`;
}
