import { loadAccount } from "../../client/account.ts";
import { readConfig } from "../../client/config.ts";
import { Failure, messageOf } from "../../core/failure.ts";
import { type GrantFlags, Grants } from "../../relay/grants/grants.ts";
import { Questions } from "../../relay/grants/questions.ts";
import { type RelayOptions, runRelay } from "../../relay/relay.ts";
import { openRoot, type Root } from "../../relay/root.ts";
import { askAtTerminal } from "../relay/ask-at-terminal.ts";
import { feedOf } from "../relay/feed.ts";
import { type Format, oneLine, stopSignal } from "../terminal.ts";

interface Options extends GrantFlags, Format {
  root?: string[];
  allowed?: boolean;
  ask: boolean;
}

export async function relay(options: Options): Promise<void> {
  const roots = await rootsOf(options);
  const signal = stopSignal();
  const feed = feedOf(roots, options);
  const canAsk = options.ask && !options.json && process.stdin.isTTY && process.stdout.isTTY;
  const questions = canAsk ? new Questions((question) => askAtTerminal(question, signal)) : undefined;

  const notices = new Set<string>();
  const relays: RelayOptions[] = [];
  // In turn, so that two checkouts of one team do not each make a key.
  for (const root of roots) {
    const report = (line: string): void => feed(root, line);
    const onOutdated = (notice: string): void => {
      if (!notices.has(notice)) report(notice);
      notices.add(notice);
    };
    const grants = await Grants.from(root, options, questions);
    relays.push({ root, grants, account: await loadAccount([root.path, root.repository]), signal, report, onOutdated });
  }

  // One team's revoked key ends that project's relay, and leaves the others.
  let running = relays.length;
  const serve = (each: RelayOptions): Promise<void> =>
    runRelay(each).catch((error: unknown) => {
      if (--running === 0 || !(error instanceof Failure)) throw error;
      each.report(`No longer served. ${error.message}`);
    });
  await Promise.all(relays.map(serve)).finally(() => canAsk && process.stdin.destroy());
}

async function rootsOf({ root = [], allowed }: Options): Promise<Root[]> {
  const named = root.length > 0 || allowed ? root : [""];
  const roots = await Promise.all(named.map((folder) => openRoot(folder || undefined)));
  for (const folder of allowed ? Object.keys((await readConfig()).grants ?? {}) : []) {
    // A folder that has gone since it was allowed must not keep the others from being served.
    await openRoot(folder).then(
      (listed) => roots.push(listed),
      (error: unknown) => console.error(oneLine(`Left out: ${messageOf(error)}`)),
    );
  }
  if (roots.length === 0) throw new Failure("not_found", "No folder is allowed yet. Run `dejabug allow` in a project.");
  return [...new Map(roots.map((each) => [each.path, each])).values()];
}
