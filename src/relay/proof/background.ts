import type { Account } from "../../client/account.ts";
import { whileLocked } from "../../client/private-file.ts";
import { quote } from "../../core/debug/quote.ts";
import { Failure, getErrorMessage, ignoreFailure } from "../../core/failure.ts";
import type { Grants } from "../grants/grants.ts";
import type { Root } from "../root.ts";
import { DEFAULT_TIMEOUT_MS } from "../run/jobs.ts";
import { type Finding, findRepeatable, openWorkFolder, type Pass, rememberPass, type WaitingWork } from "./cases.ts";
import { withVirtualenv } from "./execute.ts";
import type { ExperimentSetup } from "./experiment.ts";
import { findChange, judgeByConnection, toFinding } from "./judge.ts";
import { hasBacklog, listWaitingWork, nameForNow } from "./notes.ts";
import { prove, type Verified } from "./prove.ts";
import { leaveNotice, ProofQueue } from "./queue.ts";
import { TreeRunner } from "./tree-runner.ts";

const RETRY_MS = 5_000;

/** Work from `debug_verify`. Its first case has a verdict, and the caller may still be waiting for the fix. */
interface StartedWork {
  setup: ExperimentSetup;
  verified: Verified;
  /** Receives the first case's finding. Returns whether the caller is still waiting, and so will be shown it. */
  onFirst(finding: Finding): boolean;
}

/** Runs a checkout's experiments in the background, and sends the proofs that they produce. */
export class BackgroundProver {
  /** The account that sends proofs. Without one they stay in the queue. */
  account: Account | undefined;
  readonly #root: Root;
  readonly #grants: Grants;
  readonly #say: (line: string) => void;
  readonly #queue: ProofQueue;
  readonly #stopping = new AbortController();
  readonly #running = new Set<Promise<void>>();
  #caughtUpAt = 0;

  constructor(root: Root, grants: Grants, say: (line: string) => void) {
    this.#root = root;
    this.#grants = grants;
    this.#say = say;
    this.#queue = new ProofQueue(root);
  }

  get signal(): AbortSignal {
    return this.#stopping.signal;
  }

  /** The runner stops if the command's grant is withdrawn. A run allowed at the terminal has no grant, and goes on. */
  async openRunner(typed: string, pass: Pick<Pass, "isClaimed">): Promise<TreeRunner> {
    const isGranted = async (): Promise<boolean> =>
      Boolean(await findRepeatable(this.#root, this.#grants, typed, pass));
    const wasGranted = await isGranted();
    return new TreeRunner(this.#root, async () => {
      if (wasGranted && !(await isGranted())) throw new Failure("refused", `\`${typed}\` may no longer be run.`);
    });
  }

  /** Finishes work that `debug_verify` began. It takes over the runner, and closes it. */
  finish(work: WaitingWork, started: StartedWork): Promise<void> {
    const [folder, name] = [openWorkFolder(), nameForNow(this.#root)];
    let hasLock = false;
    const run = async (): Promise<void> => {
      hasLock = true;
      await folder.write(name, work).catch(ignoreFailure);
      await this.#run(name, work, started);
    };
    // If the lock cannot be written, as on a full disk, the work is done anyway. It just would not survive a restart.
    const locked = whileLocked(folder.pathTo(name), run).catch((error: unknown) =>
      hasLock ? Promise.reject(error) : run(),
    );
    return this.#track(locked.finally(() => started.setup.runner.close()));
  }

  /** Sends what is queued, and does the work that other processes have left. */
  catchUp(): Promise<void> {
    this.#caughtUpAt = Date.now();
    return this.#track(this.#send().then(() => this.#runWaiting()));
  }

  /** Cheap enough to call on every contact with the gateway. */
  catchUpIfDue(): void {
    if (Date.now() - this.#caughtUpAt > RETRY_MS && hasBacklog(this.#root)) void this.catchUp();
  }

  async close(): Promise<void> {
    this.#stopping.abort();
    await Promise.all(this.#running);
  }

  async #runWaiting(): Promise<void> {
    const folder = openWorkFolder();
    for (const name of listWaitingWork(this.#root)) {
      await whileLocked(folder.pathTo(name), async () => {
        const work = folder.read(name);
        await (work ? this.#run(name, work) : folder.remove(name));
      });
    }
  }

  async #run(name: string, work: WaitingWork, started?: StartedWork): Promise<void> {
    const setup = started?.setup ?? (await this.#prepare(work));
    try {
      for (const index of work.cases.keys()) {
        const finding = await (started && index === 0 ? started.verified.finish() : this.#judge(work, index, setup));
        const isAnswered = index === 0 && started !== undefined && started.onFirst(finding);
        const warning = await this.#queue.add(finding.proofs, work.recipient, isAnswered);
        if (warning) await this.#tell([warning]);
        if (index === 0 && work.pass.isClaimed) await rememberPass(this.#root, work.pass, work.cases, finding);
        if (index === 0 && !isAnswered && finding.proofs.length === 0)
          await this.#tell([describeUnlearned(work.pass, finding)]);
        await this.#send();
      }
    } finally {
      // Only work that was interrupted is kept for later. Work that failed would fail again.
      if (!setup?.limits.signal.aborted) await openWorkFolder().remove(name);
      await setup?.runner.close();
    }
  }

  /** Undefined when the command may no longer be run. */
  async #prepare({ command: typed, pass }: WaitingWork): Promise<ExperimentSetup | undefined> {
    const root = this.#root;
    const command = await findRepeatable(root, this.#grants, typed, pass);
    if (!command) return undefined;
    this.#say(`running ${typed} in a scratch copy, to find which part of a change fixed it`);
    const limits = { timeoutMs: Math.max(DEFAULT_TIMEOUT_MS, 3 * pass.durationMs), signal: this.signal };
    return { root, runner: await this.openRunner(typed, pass), command: await withVirtualenv(root, command), limits };
  }

  async #judge(work: WaitingWork, index: number, setup: ExperimentSetup | undefined): Promise<Finding> {
    // The caller's claim is only about the first case.
    const pass = index === 0 ? work.pass : { ...work.pass, isClaimed: false, logId: undefined };
    const ended = work.cases[index];
    const change = ended && (await findChange(this.#root, ended, pass));
    if (!change || "verdict" in change) return { proofs: [], unlearned: change?.reason };
    if (!setup || change.unlearned) return toFinding(await judgeByConnection(this.#root, change, pass));
    const judgement = await prove(setup, change, pass, 0);
    return judgement.verdict === "verified" ? judgement.finish() : toFinding(judgement);
  }

  async #send(): Promise<void> {
    if (this.account) await this.#queue.drain(this.account, (lines) => this.#tell(lines)).catch(ignoreFailure);
  }

  #tell(lines: string[]): Promise<void> {
    for (const line of lines) this.#say(line.trim());
    return leaveNotice(this.#root, lines);
  }

  /** Never rejects, since nobody may be waiting. */
  #track(work: Promise<void>): Promise<void> {
    const tracked = work
      .catch((error: unknown) => {
        const isStopped = error instanceof Failure && error.code === "unavailable";
        return isStopped ? undefined : this.#tell([`A fix could not be learned. ${getErrorMessage(error)}`]);
      })
      .finally(() => this.#running.delete(tracked));
    this.#running.add(tracked);
    return tracked;
  }
}

function describeUnlearned({ command }: Pass, { unlearned }: Finding): string {
  return `\`${quote(command, 200)}\` passes now, and no fix was learned. ${unlearned}`;
}
