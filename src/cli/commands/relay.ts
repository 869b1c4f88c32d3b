import { spawnSync } from "node:child_process";
import { basename } from "node:path";
import { createInterface } from "node:readline";
import { loadAccount } from "../../client/account.ts";
import { readConfig } from "../../client/config.ts";
import { Failure, getErrorMessage } from "../../core/failure.ts";
import { escapeInvisible } from "../../core/text/printable.ts";
import { type GrantFlags, Grants } from "../../relay/grants/grants.ts";
import { type Answer, type Question, Questions } from "../../relay/grants/questions.ts";
import { readStoredGrants } from "../../relay/grants/run-grant.ts";
import { runRelay } from "../../relay/relay.ts";
import { openRoot, type Root } from "../../relay/root.ts";
import { discardTypedAhead } from "../setup/ask.ts";
import { applyStyle, type Format, oneLine, stopSignal } from "../terminal.ts";

interface Options extends GrantFlags, Format {
  root?: string[];
  allowed?: boolean;
  ask: boolean;
}

export async function relay(options: Options): Promise<void> {
  const { root: given = [], allowed } = options;
  const folders = given.length > 0 || allowed ? given : [""];
  const named = await Promise.all(folders.map((folder) => openRoot(folder || undefined)));
  const listed = allowed ? await openListedRoots() : [];
  const roots = [...new Map([...named, ...listed].map((root) => [root.path, root])).values()];
  if (roots.length === 0) throw new Failure("not_found", "No folder is allowed yet. Run `dejabug allow` in a project.");
  const signal = stopSignal();
  const printActivity = createActivityPrinter(roots, options);
  const canAsk = options.ask && !options.json && process.stdin.isTTY && process.stdout.isTTY;
  const questions = canAsk ? new Questions((question) => askAtTerminal(question, signal)) : undefined;

  const notices = new Set<string>();
  let accounts: Promise<unknown> = Promise.resolve();
  const serve = async (root: Root): Promise<void> => {
    const report = (line: string): void => printActivity(root, line);
    const onOutdated = (notice: string): void => {
      if (!notices.has(notice)) report(notice);
      notices.add(notice);
    };
    const grants = await Grants.from(root, options, questions);
    // One at a time, so that two checkouts of one team do not each create a key.
    const loading = accounts.then(() => loadAccount([root.path, root.repository]));
    accounts = loading.catch(() => {});
    const account = await loading;
    const checkAllowed = named.some(({ path }) => path === root.path) ? undefined : () => requireListed(root);
    await runRelay({ root, grants, account, signal, report, onOutdated, checkAllowed });
  };

  // One team's revoked key ends that project's relay, and leaves the others.
  let running = roots.length;
  const serving = roots.map((root) =>
    serve(root).catch((error: unknown) => {
      if (--running === 0 || !(error instanceof Failure)) throw error;
      printActivity(root, `Not served. ${error.message}`);
    }),
  );
  await Promise.all(serving).finally(() => canAsk && process.stdin.destroy());
}

/** Skips a listed folder that no longer opens, so that the others are still served. */
async function openListedRoots(): Promise<Root[]> {
  const roots: Root[] = [];
  for (const folder of Object.keys((await readConfig()).grants ?? {})) {
    try {
      const root = await openRoot(folder);
      await requireListed(root);
      roots.push(root);
    } catch (error) {
      console.error(oneLine(`Left out: ${getErrorMessage(error)}`));
    }
  }
  return roots;
}

/** Compares real paths, so a listed folder that has become a symlink allows nothing. */
async function requireListed(root: Root): Promise<void> {
  if (readStoredGrants(await readConfig(), root)) return;
  throw new Failure("refused", `${root.path} is not among the folders that \`dejabug allow\` lists.`);
}

/** Returns a function that prints a line of activity. With several roots, each line is labelled with its root. */
function createActivityPrinter(roots: Root[], { json }: Format): (root: Root, line: string) => void {
  const names = roots.map(({ path }) => basename(path));
  const formatLabel = ({ path }: Root): string =>
    escapeInvisible(new Set(names).size < names.length ? path : basename(path));
  const width = Math.max(...roots.map((root) => formatLabel(root).length));

  return (root, line) => {
    const now = new Date();
    if (json) return console.log(JSON.stringify({ time: now, root: root.path, message: escapeInvisible(line) }));
    const label = roots.length > 1 ? `${applyStyle("bold", formatLabel(root).padEnd(width))}  ` : "";
    console.log(`${applyStyle("dim", now.toTimeString().slice(0, 8))} ${label}${escapeInvisible(line)}`);
  };
}

async function askAtTerminal({ root, command, choices }: Question, signal: AbortSignal): Promise<Answer | undefined> {
  if (process.stdin.readableEnded || isInBackground()) return undefined;
  await discardTypedAhead();
  // With `terminal: false`, the terminal does the line editing, and Ctrl-C stays a signal.
  const lines = createInterface({ input: process.stdin, terminal: false, signal });
  try {
    const prompt = `Allow it? ${choices.map((choice) => `(${choice[0]})${choice.slice(1)}`).join(", ")}: `;
    process.stdout.write(`\u0007\nAn agent asks to run this in ${escapeInvisible(root.path)}:\n`);
    process.stdout.write(`  ${applyStyle("bold", escapeInvisible(command))}\n${prompt}`);
    for await (const line of lines) {
      const word = line.trim().toLowerCase() || "no";
      const answer = choices.find((choice) => choice.startsWith(word));
      if (answer) return answer;
      process.stdout.write(prompt);
    }
    return undefined;
  } finally {
    lines.close();
  }
}

/** A background job that reads its terminal is stopped. */
function isInBackground(): boolean {
  const { stdout } = spawnSync("ps", ["-o", "stat=", "-p", String(process.pid)], { encoding: "utf8" });
  return Boolean(stdout) && !stdout.includes("+");
}
