import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import * as z from "zod";
import { fetchGatewayVersion, whoAmI } from "../../client/account.ts";
import { bindCheckout, findBinding } from "../../client/binding.ts";
import { configPath, readConfig } from "../../client/config.ts";
import { chosenOrigin, getCredentials, parseGatewayOrigin, storedOrigin, timeoutMs } from "../../client/gateway.ts";
import { Failure, getErrorMessage, ignoreFailure } from "../../core/failure.ts";
import { isLoopback } from "../../core/loopback.ts";
import { PRIVATE } from "../../core/principal.ts";
import { VERSION } from "../../core/version.ts";
import { openRoot, type Root } from "../../relay/root.ts";
import { CHECK_KEY } from "../bridge/catalogue.ts";
import { type ClientChoice, selectClients } from "../clients/index.ts";
import { howToHost, selfCommand } from "../installation.ts";
import { ask, canAsk, Interrupted } from "../setup/ask.ts";
import { addEntries } from "../setup/entries.ts";
import { buildLaunch } from "../setup/launch.ts";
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
import { applyStyle, type Format, oneLine, print } from "../terminal.ts";
import { noClientsNote } from "./install.ts";
import { type LoginOptions, login, type PrintLine, resumeSignIn } from "./login.ts";

type ShowResults = (outcomes: SetupResult[]) => void;
type ConnectionCheck = { ok: true; tools: number; project: string } | { ok: false; problem: string };

const SAMPLE = "Error: dejabug setup is checking the connection";
const Answer = z.object({ project: z.string() });

interface Options extends ClientChoice, LoginOptions, Format, Partial<Record<OfferFlag, boolean>> {
  yes?: boolean;
  dryRun?: boolean;
}

export async function setup(address: string | undefined, options: Options): Promise<void> {
  await run(address, options).catch((error: unknown) => {
    if (!(error instanceof Interrupted)) throw error;
    console.error(error.message);
    process.exitCode = 130;
  });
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
  const show: ShowResults = (outcomes) => {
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
async function makeOffers(offers: Offer[], options: Options, show: ShowResults, say: PrintLine): Promise<Offer[]> {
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

/** Stores the gateway's address and a key in our config, the only place where a server started by a client looks. */
async function signIn(origin: string, options: LoginOptions, root: Root | undefined, say: PrintLine): Promise<void> {
  await fetchGatewayVersion(origin).catch((error: unknown) => {
    if (!(error instanceof Failure)) throw error;
    const remedy = `Give setup your gateway's address, or start one with ${howToHost()}.`;
    throw new Failure(error.code, `${error.message} ${remedy}`);
  });

  const config = await readConfig();
  const fromEnvironment = process.env.DEJABUG_API_KEY?.trim() || undefined;
  const current = options.force || options.key !== undefined ? undefined : await resumeSignIn(config, say);
  if (current && storedOrigin(config) === origin) {
    say(`Signed in to ${origin} as ${oneLine(current.email)}.`);
    if (fromEnvironment && fromEnvironment !== config.api_key)
      say("Clients that do not inherit DEJABUG_API_KEY will use that sign-in. Add --force to store the key instead.");
    return;
  }

  // With no key, `login` refuses to replace a sign-in to another gateway.
  const key = options.key ?? (current ? undefined : fromEnvironment);
  await login(origin, { ...options, key }, say);
  if (key === undefined) return;
  if (options.key === undefined)
    say(`Clients do not inherit this shell's DEJABUG_API_KEY, so it is now also stored in ${configPath()}.`);
  if (root) await bindToTeamOfKey(origin, root, say);
}

/** A team's key works only in a checkout that is bound to the team, so this binds the checkout that setup runs in. */
async function bindToTeamOfKey(origin: string, root: Root, say: PrintLine): Promise<void> {
  const config = await readConfig();
  const { workspace } = await whoAmI({ origin, token: getCredentials(config, origin).api_key ?? "" });
  if (workspace === PRIVATE || findBinding(config, origin, [root.path, root.repository])) return;
  const folder = await bindCheckout(root, { gateway: origin, workspace });
  say(oneLine(`That is a key of ${workspace}, so ${folder} now shares its errors and fixes with that team.`));
}

/** Starts the server as a client would, and makes a call that has to reach the gateway. A lookup stores nothing. */
async function checkConnection(): Promise<ConnectionCheck> {
  const launch = buildLaunch("mcp");
  const inherited = Object.entries(process.env).flatMap(([name, value]) =>
    value === undefined || name.startsWith("DEJABUG_") ? [] : [[name, value] as const],
  );
  const env = { ...Object.fromEntries(inherited), ...launch.env };
  const transport = new StdioClientTransport({ ...launch, env, stderr: "pipe" });
  let stderr = "";
  transport.stderr?.on("data", (chunk) => {
    stderr += chunk;
  });

  const client = new Client({ name: "dejabug setup", version: VERSION });
  const deadline = { timeout: 2 * timeoutMs() };
  try {
    await client.connect(transport, deadline);
    const { tools } = await client.listTools(undefined, deadline);
    const lookup = { name: "lookup_error", arguments: { errorText: SAMPLE }, _meta: { [CHECK_KEY]: true } };
    const result = await client.callTool(lookup, deadline);
    const answer = result.isError ? undefined : Answer.safeParse(result.structuredContent).data;
    if (answer) return { ok: true, tools: tools.length, project: answer.project };
    return { ok: false, problem: result.content.map((part) => (part.type === "text" ? part.text : "")).join(" ") };
  } catch (error) {
    return { ok: false, problem: `${getErrorMessage(error)}. ${stderr.slice(-500)}`.trim() };
  } finally {
    await client.close();
  }
}
