import { execFile } from "node:child_process";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { devNull } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import * as z from "zod";
import { addUser } from "../client/admin.ts";
import type { Gateway } from "../client/gateway.ts";
import { Failure, getErrorCode } from "../core/failure.ts";
import { VERSION } from "../core/version.ts";
import { Grants } from "../relay/grants/grants.ts";
import { runRelay } from "../relay/relay.ts";
import { openRoot } from "../relay/root.ts";
import { applyStyle } from "./terminal.ts";

/** A small program with a real bug: it fails on any order that has no coupon. */
const FILES: Record<string, string> = {
  "checkout.mjs": `import { total } from "./src/cart.mjs";

const orders = [
  { id: "A-1", items: [{ price: 40, quantity: 2 }], coupon: { percent: 10 } },
  { id: "A-2", items: [{ price: 15, quantity: 1 }] },
];

for (const order of orders) console.log(order.id, total(order));
`,
  "src/cart.mjs": `export function total(order) {
  const sum = order.items.reduce((all, item) => all + item.price * item.quantity, 0);
  const percent = order.coupon.percent;
  return sum - (sum * percent) / 100;
}
`,
};

const ENTRY = "checkout.mjs";
const COMMAND = `node ${ENTRY}`;

const FIX = {
  file: "src/cart.mjs",
  before: "const percent = order.coupon.percent;",
  after: "const percent = order.coupon?.percent ?? 0;",
};

type CallTool = <T>(tool: string, args: Record<string, unknown>, answer: z.ZodType<T>) => Promise<T>;

const STORING = { tries: 120, pauseMs: 250 };

// Each schema is also the step's check: an answer of any other shape fails the demo.
const Unseen = z.object({ state: z.literal("unseen"), project: z.string() });
const Seen = z.object({ state: z.string() });
const Suspect = z.object({ file: z.literal(FIX.file), line: z.number(), function: z.string(), why: z.string() });
const Debugged = z.object({
  debug_log_id: z.string(),
  trace_id: z.string(),
  calls: z.array(z.string()).min(1),
  suspects: z.tuple([Suspect.extend({ call: z.number() })], z.unknown()),
});
const Traced = z.object({ lines: z.array(z.string()).min(1) });
const Verified = z.object({ verdict: z.literal("verified"), reason: z.string() });
const Remembered = z.object({
  state: z.literal("confirmed"),
  project: z.string(),
  fix: z.object({
    diff: z.string().includes(FIX.after),
    author: z.string(),
    evidence: z.literal("observed"),
    presence: z.literal("absent"),
    applies: z.literal(true),
  }),
});

export async function runScenario(gateway: Gateway, folder: string, signal: AbortSignal): Promise<void> {
  const [mine, theirs] = [join(folder, "shop"), join(folder, "elsewhere", "shop-clone")];
  await createShop(mine);
  await git(mine, "clone", ".", theirs);
  const call = await joinTeam(gateway, "you@example.com", mine, signal);

  const errorText = await runExpectingFailure(mine);
  step("Your program fails.", ...describeFailedRun(errorText));

  const unseen = await call("lookup_error", { errorText }, Unseen);
  const status = `state: ${unseen.state}, in project ${unseen.project}`;
  step("Your agent calls lookup_error. Has anyone here fixed this?", status);

  const debugged = await call("debug_error", { reproCommand: COMMAND }, Debugged);
  const [suspect] = debugged.suspects;
  const lead = `suspect: ${suspect.function} at ${suspect.file}:${suspect.line}. ${suspect.why}`;
  step("It calls debug_error. Your relay runs the command, and records the project's calls.", ...debugged.calls, lead);

  const { lines } = await call("debug_trace", { traceId: debugged.trace_id, call: suspect.call }, Traced);
  step(`It calls debug_trace, to see call ${suspect.call} line by line.`, ...lines);

  const buggy = join(mine, FIX.file);
  await writeFile(buggy, (await readFile(buggy, "utf8")).replace(FIX.before, FIX.after));
  const diff = [`- ${FIX.before}`, `+ ${FIX.after}`];
  step("That order has no coupon. The demo plays the agent's part, and edits the line.", ...diff);

  const verification = { command: COMMAND, debugLogId: debugged.debug_log_id };
  const { verdict, reason } = await call("debug_verify", verification, Verified);
  step("It calls debug_verify, and the relay runs the command again.", `verdict: ${verdict}`, reason);

  // On a slow machine, the fix is stored a moment after the verdict.
  for (let tries = 0; tries < STORING.tries; tries++) {
    if ((await call("lookup_error", { errorText }, Seen)).state === "confirmed") break;
    await sleep(STORING.pauseMs, undefined, { signal });
  }

  const callAsTeammate = await joinTeam(gateway, "teammate@example.com", theirs, signal);
  const theirError = await runExpectingFailure(theirs);
  step("A teammate meets the same bug, in another clone at another path.", ...describeFailedRun(theirError));

  const { state, project, fix } = await callAsTeammate("lookup_error", { errorText: theirError }, Remembered);
  step(
    "Their agent's first lookup_error has your diff.",
    `state: ${state}, in project ${project}`,
    `fix, ${fix.evidence} by ${fix.author}: ${fix.presence} in their checkout, and it applies`,
    ...fix.diff.trimEnd().split("\n"),
  );
}

function runExpectingFailure(folder: string): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile(process.execPath, [ENTRY], { cwd: folder }, (error, stdout, stderr) => {
      const output = stdout + stderr;
      if (error) resolve(output);
      else reject(new Failure("internal", `The demo failed: its program was to fail, and printed:\n${output}`));
    });
  });
}

function describeFailedRun(output: string): string[] {
  return [`$ ${COMMAND}`, ...output.split("\n").filter((line) => /^\w*Error: |^ +at total /.test(line))];
}

function step(title: string, ...lines: string[]): void {
  console.log([`\n${applyStyle("bold", title)}`, ...lines.map((line) => `    ${line}`)].join("\n"));
}

/** A member of the demo's team, with a relay on `folder` and an MCP client. Both end when `signal` aborts. */
async function joinTeam(gateway: Gateway, email: string, folder: string, signal: AbortSignal): Promise<CallTool> {
  const { api_key: key } = await addUser(gateway, { email, team: "shop" });
  const root = await openRoot(folder);
  const grants = await Grants.from(root, { allowRun: [COMMAND] });
  await new Promise<void>((onReady, reject) => {
    const account = { ...gateway, token: key, workspace: undefined };
    runRelay({ root, grants, account, signal, report: () => {}, onReady }).then(onReady, reject);
  });

  const client = new Client({ name: "dejabug-demo", version: VERSION }, { versionNegotiation: { mode: "auto" } });
  const requestInit = { headers: { Authorization: `Bearer ${key}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", gateway.origin), { requestInit }));
  signal.addEventListener("abort", () => void client.close());

  return async (name, args, answer) => {
    const { structuredContent } = await client.callTool({ name, arguments: args }, { signal });
    const parsed = answer.safeParse(structuredContent);
    if (parsed.success) return parsed.data;
    throw new Failure("internal", `The demo failed: ${name} answered ${JSON.stringify(structuredContent)}`);
  };
}

async function createShop(folder: string): Promise<void> {
  for (const [path, text] of Object.entries(FILES)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), text);
  }
  await git(folder, "init");
  await git(folder, "add", ".");
  await git(folder, "-c", "user.name=Demo", "-c", "user.email=demo@example.com", "commit", "-m", "Add the checkout");
}

async function git(cwd: string, ...args: string[]): Promise<void> {
  // The user's own git settings could sign the commit, run hooks, or point at another repository.
  const ours = Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_"));
  const env = { ...Object.fromEntries(ours), GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
  await promisify(execFile)("git", args, { cwd, env }).catch((error: unknown) => {
    throw getErrorCode(error) === "ENOENT" ? new Failure("unsupported", "The demo needs git on PATH.") : error;
  });
}
