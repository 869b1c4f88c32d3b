import { stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { isAbsolute, join, relative, resolve } from "node:path";
import satisfies from "semver/functions/satisfies.js";
import { engines } from "../../../package.json";
import { fetchGatewayVersion, loadAccount, validateKey, whoAmI } from "../../client/account.ts";
import { type Config, configPath, readConfig } from "../../client/config.ts";
import { DEFAULT_CONFIG_PATH } from "../../client/config-path.ts";
import { chosenOrigin, getCredentials } from "../../client/gateway.ts";
import { howToUpdate, isOlder } from "../../client/update-notice.ts";
import { Failure, ignoreFailure, toResult } from "../../core/failure.ts";
import { formatCount } from "../../core/text/counted.ts";
import { VERSION } from "../../core/version.ts";
import { git } from "../../relay/git/run.ts";
import { openRoot, type Root } from "../../relay/root.ts";
import { claudeCode } from "../clients/claude-code.ts";
import type { Client } from "../clients/client.ts";
import { configFiles, isClientInstalled, selectClients } from "../clients/index.ts";
import { readUserFile } from "../edits/edit-file.ts";
import { quoteForShell, selfCommand, selfLaunch } from "../installation.ts";
import { type Entry, isRemote, readEntry, readFolderEntries, readLaunch } from "../setup/entries.ts";
import { addRule } from "../setup/guidance.ts";
import { findOurHooks, HOOK_EVENTS, userSettingsPath } from "../setup/hook.ts";
import { namesDejabug, readVersion, resolveProgram } from "../setup/launch.ts";
import { isChange, type SetupResult, shortPath } from "../setup/result.ts";
import { applyStyle, type Format, oneLine, print } from "../terminal.ts";

/** A fault stops something from working, or exposes a key. A warning may be the user's choice. */
interface Finding {
  level: "ok" | "warning" | "fault";
  subject: string;
  message: string;
  remedy?: string;
}

const FETCHES = /(?:^|[\\/])(?:npx|pnpx|bunx|dlx)(?:\.cmd|\.exe)?$/i;

const API_KEY = /djb_[0-9a-f]{16}/;

const STYLES = { ok: "green", warning: "bold", fault: "bold" } as const;

export async function doctor(options: Format): Promise<void> {
  const root = await openRoot(undefined).catch(ignoreFailure);
  const checks = [checkNode(), checkGit(), checkAccount(root), checkClients(), checkHook(root), checkRule(root)];
  const findings = (await Promise.all(checks)).flat();
  const faults = findings.filter(({ level }) => level === "fault").length;
  if (faults > 0) process.exitCode = 1;
  const verdict = faults === 0 ? "No faults." : `${formatCount(faults, "fault")}.`;
  print(options, { ok: faults === 0, findings }, [...findings.map(describe), "", verdict].join("\n"));
}

function describe({ level, subject, message, remedy }: Finding): string {
  const line = `${applyStyle(STYLES[level], level.padEnd(9))}${subject.padEnd(16)}${oneLine(message)}`;
  return remedy ? `${line}\n${" ".repeat(25)}${oneLine(remedy)}` : line;
}

export function checkNode(version: string = process.versions.node): Finding[] {
  if (satisfies(version, engines.node, { includePrerelease: true })) return [ok("Node", version)];
  return [fault("Node", `${version} is too old.`, `Install Node ${engines.node}, and run setup again with it.`)];
}

function checkGit(): Promise<Finding[]> {
  return git(tmpdir(), ["--version"]).then(
    ({ stdout }) => [ok("git", stdout.replace("git version", "").trim())],
    asFault("git", "Install a current git, and put it on PATH."),
  );
}

/** Checks Dejabug's config, the gateway that it names, and the key. */
async function checkAccount(root: Root | undefined): Promise<Finding[]> {
  const permissions = await checkPermissions();
  return [...permissions, ...(await checkConfig(root).catch(asFault("Config", "Mend that, and run this again.")))];
}

async function checkConfig(root: Root | undefined): Promise<Finding[]> {
  const config = await readConfig();
  const origin = chosenOrigin(config);
  const gateway = await checkGateway(origin);
  const shadowed = gateway.answers ? await checkShadowedKey(config, origin) : [];
  return [...gateway.findings, ...(await checkKey(config, origin, root, gateway.answers)), ...shadowed];
}

async function checkPermissions(): Promise<Finding[]> {
  const path = configPath();
  const stats = await stat(path).catch(() => undefined);
  // Windows has access lists instead, and a profile is private by default.
  if (!stats || process.platform === "win32") return [];
  if ((stats.mode & 0o077) === 0) return [ok("Config", `${shortPath(path)} is private.`)];
  const message = `${shortPath(path)} is open to other users (mode ${(stats.mode & 0o777).toString(8)}).`;
  return [fault("Config", message, `Run \`chmod 600 ${quoteForShell(path)}\`.`)];
}

async function checkGateway(origin: string): Promise<{ answers: boolean; findings: Finding[] }> {
  const answer = await toResult(() => fetchGatewayVersion(origin));
  if (!answer.ok) {
    const remedy = `Check that it runs, and that no proxy or VPN is in the way. For another gateway: ${suggestCommand("setup URL --force")}`;
    return { answers: false, findings: [fault("Gateway", answer.error.message, remedy)] };
  }
  const version = answer.value;
  const outdated = fault("Dejabug", `${VERSION} is older than the gateway.`, howToUpdate(origin));
  const command = isOlder(VERSION, version) ? outdated : ok("Dejabug", VERSION);
  return { answers: true, findings: [ok("Gateway", `${origin} runs ${version}.`), command] };
}

async function checkKey(config: Config, origin: string, root: Root | undefined, canTest: boolean): Promise<Finding[]> {
  const stored = getCredentials(config, origin);
  const isInEnvironment = Boolean(process.env.DEJABUG_API_KEY?.trim());
  const isStored = Boolean(stored.api_key || stored.login);
  if (!isInEnvironment && !isStored)
    return [fault("Key", `There is none for ${origin}.`, suggestCommand(`login ${origin}`))];

  const source = isInEnvironment ? "DEJABUG_API_KEY" : shortPath(configPath());
  const risk = "None is stored, and a client may not inherit this shell's.";
  const unstored = isStored ? [] : [warning("Key", risk, suggestCommand(`setup ${origin}`))];
  if (!canTest)
    return [warning("Key", `The one from ${source} could not be tested.`, "Mend the gateway first."), ...unstored];

  try {
    const account = await loadAccount([root?.path, root?.repository]);
    const { email, workspace } = await whoAmI(account);
    const key = ok("Key", `The one from ${source} works, for ${email} in the ${workspace} workspace.`);
    if (!root || (account.workspace ?? workspace) === workspace) return [key, ...unstored];
    const mismatch = `This checkout is in the ${account.workspace} workspace, and the key is not.`;
    return [key, fault("Key", mismatch, suggestCommand(`workspace use ${workspace}`))];
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const signInAgain = suggestCommand(`login ${origin} --force`);
    const remedy = isInEnvironment ? "Set it to a key that works, or unset it." : signInAgain;
    const message = `The one from ${source} does not work. ${error.message}`;
    return [fault("Key", message, error.retryable ? "Try again shortly." : remedy)];
  }
}

/** DEJABUG_API_KEY wins in this shell, but a client that does not inherit it uses the stored key. */
async function checkShadowedKey(config: Config, origin: string): Promise<Finding[]> {
  const token = getCredentials(config, origin).api_key?.trim();
  if (!token || !process.env.DEJABUG_API_KEY?.trim()) return [];
  const answer = await toResult(() => whoAmI({ origin, token: validateKey(token) }));
  if (answer.ok) return [];
  const message = `The stored one, which clients use, does not work. ${answer.error.message}`;
  return [fault("Key", message, suggestCommand("login --force"))];
}

async function checkClients(): Promise<Finding[]> {
  const check = (client: Client, path: string): Promise<Finding[]> =>
    checkFile(client, path).catch(asFault(client.name, `Mend the file. ${suggestReinstall(client)}`, path));
  const checks = selectClients({}).flatMap((client) => configFiles(client).map((path) => check(client, path)));
  if (checks.length === 0) return [warning("Clients", "None was found.", suggestCommand("install --list"))];
  return (await Promise.all(checks)).flat();
}

async function checkFile(client: Client, path: string): Promise<Finding[]> {
  const { text } = await readUserFile(path);
  const entry = readEntry(client, text);
  const inFolders = readFolderEntries(client, text);
  const file = shortPath(path);

  const findings = entry ? [checkEntry(client, file, entry)] : [];
  const folders = inFolders.map(([folder]) => shortPath(folder)).join(", ");
  if (!entry) {
    const onlyLocal = `Its entry has local scope, and works only in ${folders}.`;
    const message = folders ? onlyLocal : `${file} has no dejabug entry.`;
    findings.push(fault(client.name, message, suggestReinstall(client)));
  } else if (folders) {
    const remedy = "Run `claude mcp remove dejabug --scope local` there, unless you want that.";
    findings.push(warning(client.name, `An entry with local scope wins in ${folders}.`, remedy));
  }
  if (API_KEY.test(text) || (entry && holdsKey(entry))) {
    const remedy = `Take it out, and revoke it if the file was ever shared. ${suggestCommand("login")}`;
    findings.push(fault(client.name, `${file} holds a key in plain text.`, remedy));
  }
  return findings;
}

function checkEntry(client: Client, file: string, entry: Entry): Finding {
  const { name } = client;
  if (isRemote(entry)) return ok(name, `${file} connects by URL, so it reads your files only while a relay runs.`);

  const { command, args, env } = readLaunch(entry);
  const [level, trouble] = findProgramProblem([command, ...args], "mcp") ?? [];
  if (level)
    return { level, subject: name, message: `The entry in ${file} ${trouble}.`, remedy: suggestReinstall(client) };
  if (entry.disabled === true || entry.enabled === false)
    return warning(name, `The entry in ${file} is switched off.`, `Switch it on in ${name}.`);
  if ((env.DEJABUG_CONFIG_PATH ?? DEFAULT_CONFIG_PATH) !== resolve(configPath())) {
    const remedy = "Set DEJABUG_CONFIG_PATH alike in both, or the checks of the gateway and key do not hold for it.";
    return warning(name, `The entry in ${file} reads another Dejabug config than this shell.`, remedy);
  }
  return ok(name, file);
}

/** A reference such as `${env:NAME}` is not a key. */
function holdsKey(entry: Entry): boolean {
  const key = readLaunch(entry).env.DEJABUG_API_KEY;
  return typeof key === "string" && /^[^$%]/.test(key);
}

function suggestReinstall({ id }: Client): string {
  return suggestCommand(`install --client=${id}`);
}

/** The hook and the rule prompt an agent to use Dejabug. Both are optional. */
async function checkHook(root: Root | undefined): Promise<Finding[]> {
  if (!isClientInstalled(claudeCode)) return [];
  const own = root ? ["settings.json", "settings.local.json"].map((name) => join(root.path, ".claude", name)) : [];
  const check = (path: string): Promise<Finding[]> =>
    checkSettings(path).catch(asFault("Hook", "Mend the file.", path));
  const findings = (await Promise.all([userSettingsPath(), ...own].map(check))).flat();
  if (findings.length > 0) return findings;
  return [warning("Hook", "Claude Code does not have it.", suggestCommand("setup --hook"))];
}

async function checkSettings(path: string): Promise<Finding[]> {
  const hooks = findOurHooks((await readUserFile(path)).text);
  if (hooks.length === 0) return [];
  const where = `The one in ${shortPath(path)}`;
  const reinstall = suggestCommand("setup --hook");
  const remedy = path === userSettingsPath() ? reinstall : `Take it out of that file. ${reinstall}`;

  const findings: Finding[] = [];
  const [level, trouble] =
    hooks.map(({ line }) => (line.needsShell ? undefined : findProgramProblem(line.argv, "hook"))).find(Boolean) ?? [];
  if (level) findings.push({ level, subject: "Hook", message: `${where} ${trouble}.`, remedy });
  const missed = HOOK_EVENTS.find((event) => !hooks.some((hook) => hook.event === event));
  if (missed) findings.push(warning("Hook", `${where} does not run on ${missed}.`, remedy));
  if (!(await readConfig().catch(ignoreFailure))?.api_key)
    findings.push(fault("Hook", `${where} stays silent without a stored key.`, suggestCommand("login")));
  return findings.length > 0 ? findings : [ok("Hook", shortPath(path))];
}

async function checkRule(root: Root | undefined): Promise<Finding[]> {
  if (!root) return [];
  const plan = await addRule(root, selectClients({}), true);
  const names = (outcomes: SetupResult[]): string => outcomes.map(({ path }) => relative(root.path, path)).join(", ");
  const [present, absent] = [names(plan.filter(({ status }) => status === "unchanged")), names(plan.filter(isChange))];
  if (absent) return [warning("Rule", `It is not in this project's ${absent}.`, suggestCommand("setup --rules"))];
  return present ? [ok("Rule", present)] : [];
}

/** What is wrong with a command that should start Dejabug. The command is only inspected, never run. */
function findProgramProblem(argv: string[], subcommand: string): [Finding["level"], string] | undefined {
  if (argv.some((word) => FETCHES.test(word)))
    return ["fault", "fetches a package from npm, where the name dejabug is not ours"];

  const words = argv.includes(subcommand) ? argv.slice(0, argv.indexOf(subcommand)) : argv.slice(0, 2);
  const missing = words.find((word, at) => (at === 0 || isAbsolute(word)) && !resolveProgram(word));
  if (missing !== undefined) return ["fault", `starts ${missing || "a program"}, which is not there`];

  const program = words.findLast(namesDejabug);
  if (!program) return ["fault", `starts ${words[0]}, and not Dejabug`];
  if (resolveProgram(program) === resolveProgram(selfLaunch().at(-1) ?? "")) return undefined;
  const version = readVersion(program);
  if (version && isOlder(version, VERSION)) return ["fault", `starts the older Dejabug ${version}, at ${program}`];
  return ["warning", `starts another copy of Dejabug, at ${program}`];
}

function ok(subject: string, message: string): Finding {
  return { level: "ok", subject, message };
}

function warning(subject: string, message: string, remedy: string): Finding {
  return { level: "warning", subject, message, remedy };
}

function fault(subject: string, message: string, remedy: string): Finding {
  return { level: "fault", subject, message, remedy };
}

function suggestCommand(args: string): string {
  return `Run \`${selfCommand()} ${args}\`.`;
}

/** For `catch`: turns an expected failure into a finding. */
function asFault(subject: string, remedy: string, path?: string): (error: unknown) => Finding[] {
  return (error) => {
    if (!(error instanceof Failure)) throw error;
    return [fault(subject, path ? `${shortPath(path)}: ${error.message}` : error.message, remedy)];
  };
}
