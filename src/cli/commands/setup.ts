import { readConfig } from "../../client/config.ts";
import { chosenOrigin, parseGatewayOrigin } from "../../client/gateway.ts";
import { ignoreFailure } from "../../core/failure.ts";
import { isLoopback } from "../../core/loopback.ts";
import { openRoot } from "../../relay/root.ts";
import { type ClientChoice, selectClients } from "../clients/index.ts";
import { selfCommand } from "../installation.ts";
import { ask, canAsk, Interrupted } from "../setup/ask.ts";
import { type ConnectionCheck, checkConnection } from "../setup/connection-check.ts";
import { addEntries } from "../setup/entries.ts";
import { listOffers, type Offer, type OfferFlag } from "../setup/offers.ts";
import {
  backupsNote,
  describeResult,
  hasFailed,
  isChange,
  restartNote,
  type SetupResult,
  shortPath,
} from "../setup/result.ts";
import { signIn } from "../setup/sign-in.ts";
import { applyStyle, type Format, oneLine, print } from "../terminal.ts";
import { noClientsNote } from "./install.ts";
import type { LoginOptions } from "./login.ts";

interface Options extends ClientChoice, LoginOptions, Format, Partial<Record<OfferFlag, boolean>> {
  yes?: boolean;
  dryRun?: boolean;
}

export async function setup(address: string | undefined, options: Options): Promise<void> {
  try {
    await run(address, options);
  } catch (error) {
    if (!(error instanceof Interrupted)) throw error;
    console.error(error.message);
    process.exitCode = 130;
  }
}

async function run(address: string | undefined, options: Options): Promise<void> {
  const { dryRun, json } = options;
  // A sign-in's code has to be seen, even when stdout is for JSON.
  const say = json ? console.error : console.log;
  const clients = selectClients(options);
  const origin = address ? parseGatewayOrigin(address) : chosenOrigin(await readConfig());
  const root = await openRoot(undefined).catch(ignoreFailure);

  if (dryRun) say(`Dry run: nothing is written, and ${origin} is not contacted.`);
  else await signIn(origin, options, root, say);

  const changes: SetupResult[] = [];
  const show = (outcomes: SetupResult[]): void => {
    changes.push(...outcomes);
    if (!json) for (const outcome of outcomes) say(describeResult(outcome, dryRun));
  };
  say(clients.length > 0 ? "" : `\n${noClientsNote()}`);
  const entries = await addEntries(clients, dryRun);
  show(entries);
  const unasked = await makeOffers(await listOffers(clients, root), options, show, say);

  const check = dryRun ? undefined : await checkConnection();
  const ok = !changes.some(hasFailed) && check?.ok !== false;
  if (!ok) process.exitCode = 1;
  const restart = dryRun ? [] : restartNote(entries);
  const paragraphs = [
    unasked.length > 0 ? [describeUnasked(unasked, origin, options)] : [],
    [...(check ? [describeCheck(check)] : []), ...backupsNote(changes), ...restart],
    [describeWebClients(origin)],
  ];
  const answer = { ok, dry_run: Boolean(dryRun), gateway: origin, mcp_url: `${origin}/mcp`, changes };
  const prose = paragraphs.flatMap((lines) => (lines.length > 0 ? ["", ...lines] : [])).join("\n");
  print(options, { ...answer, not_asked: unasked.map(({ flag }) => flag), proof: check ?? null }, prose);
}

/** Returns the offers that were not put to the user, as when there is no terminal. */
async function makeOffers(
  offers: Offer[],
  options: Options,
  show: (outcomes: SetupResult[]) => void,
  say: (line: string) => void,
): Promise<Offer[]> {
  const unasked: Offer[] = [];
  let hasDeclinedHook = options.hook === false;
  for (const offer of offers) {
    const flagged = options[offer.flag];
    if (flagged && offer.obstacle) say(`  --${offer.flag} did nothing: ${offer.obstacle}.`);
    const needsHook = offer.flag === "learn" && hasDeclinedHook && !flagged;
    if (flagged === false || offer.obstacle || needsHook) continue;

    const isAccepted = flagged || options.yes;
    const plan = await offer.add(options.dryRun || !isAccepted);
    const paths = plan.filter(isChange).map(({ path }) => shortPath(path));
    if (isAccepted) show(plan);
    // The user did not request this offer, so a problem with it is reported as skipped, not failed.
    else if (paths.length === 0) show(plan.map((each) => (hasFailed(each) ? { ...each, status: "skipped" } : each)));
    else if (options.json || options.dryRun || !canAsk()) unasked.push(offer);
    else if (await ask(`${offer.question} (${paths.join(", ")})`)) show(await offer.add());
    else if (offer.flag === "hook") hasDeclinedHook = true;
  }
  return unasked;
}

function describeUnasked(offers: Offer[], origin: string, { client, all, dryRun }: Options): string {
  const choice = client ? [`--client=${client.join(",")}`] : all ? ["--all"] : [];
  return [
    dryRun ? "At a terminal, it would also offer:" : "Not added, since there is no terminal to ask in:",
    ...offers.map(({ flag, summary }) => `  --${flag.padEnd(7)}${summary}`),
    `To add them: ${[selfCommand(), "setup", origin, ...choice, ...offers.map(({ flag }) => `--${flag}`)].join(" ")}`,
  ].join("\n");
}

function describeCheck(check: ConnectionCheck): string {
  if (!check.ok) return `The check failed: ${oneLine(check.problem)}\nRun \`${selfCommand()} doctor\` to find out why.`;
  const { tools, project } = check;
  return `${applyStyle("green", "It works:")} the server lists ${tools} tools, and lookup_error answered for project ${oneLine(project)}.`;
}

/** Web clients have no config on this machine, so the user has to add the address. */
function describeWebClients(origin: string): string {
  const { protocol, hostname } = new URL(origin);
  const isPublic = protocol === "https:" && !isLoopback(hostname);
  return [
    `For Claude and ChatGPT on the web, the address is ${origin}/mcp`,
    ...(isPublic ? [] : ["  They call from the internet, so first give the gateway a public https address."]),
    "  Claude: in its settings, open Connectors, add a custom connector with the address, and sign in.",
    "  ChatGPT: in its settings, turn on developer mode, create an app with the address and OAuth, and sign in.",
    `  To let them read and debug a project, keep \`${selfCommand()} relay\` running in it.`,
  ].join("\n");
}
