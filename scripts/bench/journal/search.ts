// npm run bench -- journal
//
// Runs the built gateway on a Postgres server, as the restricted role, beside debug-recorder-mcp over stdio. Sessions
// are made from real error lines with other names and numbers, and each has a trace, a fix and a command. Figures are
// medians at the MCP client, after a VACUUM ANALYZE. The oldest and newest sessions hold a real line unchanged, to
// measure recall.

import * as z from "zod";
import { formatTable } from "../../../src/cli/terminal.ts";
import { IS_TINY, median } from "../figures.ts";
import { keywordQueries, make, PLANTED, realErrors, withOtherNumbers } from "./search-corpus.ts";
import { type CleanUps, filledGateway, filledRecorder, type Subject } from "./search-subjects.ts";

const [SIZE, LARGE_SIZE, ROUNDS, WARM_UPS] = IS_TINY ? [100, 200, 1, 0] : [10_000, 100_000, 3, 300];
const Similar = z.object({ results: z.array(z.object({ session: z.object({ id: z.string() }) })) });

type Subjects = [recorder: Subject, ours: Subject, large: Subject];
type Call = [tool: string, args: Record<string, unknown>];

async function call({ client, name }: Subject, [tool, args]: Call): Promise<unknown> {
  const { isError, content, structuredContent } = await client.callTool({ name: tool, arguments: args });
  if (isError) throw new Error(`${name}: ${tool} failed: ${JSON.stringify(content)}`);
  return structuredContent;
}

/** Each call goes to each subject in turn, so that all meet the same load. */
async function timed(subjects: Subjects, what: string, calls: Call[], speedUp: number | undefined) {
  const times = subjects.map((): number[] => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const one of IS_TINY ? calls.slice(0, 2) : calls) {
      for (const [at, subject] of subjects.entries()) {
        const start = performance.now();
        await call(subject, one);
        times[at]?.push(performance.now() - start);
      }
    }
  }
  const [recorder = 0, ours = 0, large = 0] = times.map(median);
  const judged = (ratio: number, isMet: boolean): string =>
    `${ratio.toFixed(2)}${speedUp === undefined || isMet ? "" : " MISSED"}`;
  return {
    "median, ms": what,
    calls: calls.length,
    [subjects[0].name]: recorder.toFixed(1),
    [subjects[1].name]: ours.toFixed(1),
    "times faster": judged(recorder / ours, recorder / ours >= (speedUp ?? 0)),
    target: speedUp ?? "",
    [subjects[2].name]: large.toFixed(1),
    "growth (target 2)": judged(large / ours, large / ours <= 2),
  };
}

const errors = realErrors();
const lines = errors.slice(0, 2 * PLANTED).map(({ line }) => line);
const similar = (error_message: string): Call => ["find_similar_errors", { error_message }];
const reworded = (line: string): string => `[worker] ${withOtherNumbers(line, 1)}`;

/** How many of the planted sessions at one end of the journal are among the five results for their line. */
async function found(subjects: Subjects, end: "oldest" | "newest", how: string, asked: (line: string) => string) {
  const row: Record<string, string | number> = { [`found, of ${PLANTED}`]: `${end}, ${how}` };
  for (const subject of subjects) {
    let count = 0;
    for (let at = 0; at < PLANTED; at++) {
      const { session } = make(errors, end === "oldest" ? at : subject.size - PLANTED + at, subject.size);
      const { results } = Similar.parse(await call(subject, similar(asked(session.error_message ?? ""))));
      if (results.some((result) => result.session.id === session.id)) count++;
    }
    row[subject.name] = count;
  }
  return row;
}

const cleanUps: CleanUps = [];
try {
  console.log(`Sessions are made from ${errors.length} real error lines.`);
  const subjects: Subjects = [
    await filledRecorder(errors, SIZE, cleanUps),
    await filledGateway(errors, SIZE, cleanUps),
    await filledGateway(errors, LARGE_SIZE, cleanUps),
  ];
  for (const subject of subjects)
    for (let run = 0; run < WARM_UPS; run++) await call(subject, ["search_sessions", { query: "segmentation" }]);

  const rows = [
    await timed(subjects, "similar: a real line", lines.map(similar), 10),
    await timed(subjects, "similar: reworded", lines.map(reworded).map(similar), 10),
  ];
  for (const [kind, queries] of Object.entries(keywordQueries(errors))) {
    const calls = queries.map((query): Call => ["search_sessions", { query }]);
    rows.push(await timed(subjects, `search: ${kind}`, calls, 1));
  }
  const nothing = lines.map((): Call => ["list_search_presets", {}]);
  rows.push(await timed(subjects, "a call that reads no rows", nothing, undefined));
  console.log(`\n${formatTable(rows)}`);

  const recall = [];
  for (const end of ["oldest", "newest"] as const)
    recall.push(await found(subjects, end, "a real line", String), await found(subjects, end, "reworded", reworded));
  console.log(`\n${formatTable(recall)}`);
} finally {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
}
