import { median, type Row } from "../figures.ts";
import type { Attempt } from "./answers.ts";
import type { Bench } from "./bench.ts";
import { probe, withRelay } from "./dejabug.ts";
import { type Job, prepare, runPlain } from "./job.ts";
import { succeeds } from "./machine.ts";
import { askPeer, bestWay } from "./peer-job.ts";

export const JOBS_LEGEND = `Figures are medians. Tokens are the characters of the answers, divided by four. The target is twice the plain run plus
a second. Dejabug gets the job's command, and a line only where the job has a probe. The peer is always told the file,
line and variable, and gets the better of a breakpoint and a logpoint. Its polling, its closing call and the request
to a server are not counted, and its time ends when the value shows, while Dejabug's includes the rest of the run.`;

/** A job counts as shown only if every run showed it. */
function verdict(attempts: Attempt[]): string {
  const failures = attempts.flatMap(({ failure }) => failure ?? []);
  return failures.length ? `no in ${failures.length} of ${attempts.length}: ${failures[0]}` : "yes";
}

function cells(who: string, attempts: Attempt[]): Row {
  const shown = attempts.filter(({ failure }) => !failure);
  const middle = (figure: "calls" | "tokens" | "ms"): string =>
    shown.length ? median(shown.map((attempt) => attempt[figure])).toFixed(0) : "";
  return { [`${who} calls`]: middle("calls"), [`${who} tokens`]: middle("tokens"), [`${who} ms`]: middle("ms") };
}

export async function jobRow(original: Job, { gateway, peer, env, scratch, runs }: Bench): Promise<Row> {
  const job = await prepare(original, scratch);
  const [program] = job.command.split(" ");
  if (!succeeds(`command -v ${program}`, env, job.root)) throw new Error(`${program} is not installed`);

  const plain: number[] = [];
  const ours: Attempt[] = [];
  const theirs: Attempt[] = [];
  const best = await withRelay(gateway, job.root, env, async (call) => {
    // The warm-up fills the build caches, of which a debug build has its own.
    await runPlain(job, env);
    await probe(job, call);
    const best = peer && (await bestWay(peer, job, env));
    // In turns, so that a busy spell on the machine falls on all three.
    for (let run = 0; run < runs; run++) {
      plain.push(await runPlain(job, env));
      ours.push(await probe(job, call));
      if (peer && best && "way" in best) theirs.push(await askPeer(peer, job, env, best.way));
    }
    return best;
  });

  const share = median(ours.map(({ ms }) => ms)) / (2 * median(plain) + 1_000);
  const hasValue = ours.every(({ failure }) => !failure);
  return {
    job: job.name,
    "plain ms": median(plain).toFixed(0),
    ...cells("Dejabug", ours),
    "Dejabug showed it": verdict(ours),
    "within target": hasValue ? `${share <= 1 ? "yes" : "no"} (${share.toFixed(2)} of it)` : "",
    ...(best && {
      ...cells("peer", theirs),
      "peer showed it": "way" in best ? `${verdict(theirs)} (${best.way})` : `no (${best.failure})`,
    }),
  };
}
