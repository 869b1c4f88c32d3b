// npm run bench -- transfer [SESSIONS]. It reads peak memory from /proc, and so needs Linux.
//
// Takes a tenth of the sessions and then all of them in and out, and checks that the rows at both ends are equal.
// workerd's figure is for the whole process. It is not the Worker's heap, which holds one page or batch at a time.

import { deepStrictEqual, strictEqual } from "node:assert";
import { createWriteStream, mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { formatTable } from "../../../src/cli/terminal.ts";
import { addUser } from "../../../src/client/admin.ts";
import { readInstance } from "../../../src/host/instance.ts";
import { startCli } from "../../../test/support/cli.ts";
import { launchGateway } from "../../../test/support/gateway.ts";
import { IS_TINY } from "../figures.ts";
import { errorOf, fingerprint, recorderExport } from "./transfer-file.ts";

const SESSIONS = Number(process.argv[2] ?? (IS_TINY ? 100 : 100_000));
if (!Number.isInteger(SESSIONS / 10) || SESSIONS <= 0) throw new Error("The number of sessions is a multiple of 10.");

interface Measured {
  step: string;
  seconds: number;
  cliMb: number;
  workerdMb: number;
  fileMb: number;
}

function peakMb(pid: number | undefined): number {
  try {
    return Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) / 1024;
  } catch {
    return 0;
  }
}

/** In, out as a backup, into another workspace, and out again in both formats. Each size has a gateway of its own. */
async function roundTrip(sessions: number, folder: string): Promise<Measured[]> {
  const gateway = await launchGateway({ DEJABUG_RATE_LIMIT: "none" });
  try {
    const admin = { origin: gateway.url, token: (await readInstance(gateway.dataDir)).adminToken, direct: true };
    const keyOf = async (email: string): Promise<string> => (await addUser(admin, { email })).api_key;
    const [ana, ben] = [await keyOf("ana@example.com"), await keyOf("ben@example.com")];
    const { workerd } = await gateway.children();
    const start = (key: string, args: string[], stdin = ""): ReturnType<typeof startCli> =>
      startCli(args, { cwd: folder, stdin, env: { DEJABUG_API_BASE: gateway.url, DEJABUG_API_KEY: key } });

    const measured: Measured[] = [];
    const run = async (step: string, key: string, command: string, file: string, ...flags: string[]): Promise<void> => {
      const [began, cli] = [performance.now(), start(key, [command, file, ...flags])];
      let cliMb = 0;
      const watching = setInterval(() => {
        cliMb = Math.max(cliMb, peakMb(cli.child.pid));
      }, 20);
      const { code, stdout, stderr } = await cli.ended.finally(() => clearInterval(watching));
      strictEqual(code, 0, stderr);
      const seconds = (performance.now() - began) / 1000;
      const fileMb = statSync(join(folder, file)).size / 2 ** 20;
      measured.push({ step, seconds, cliMb, workerdMb: peakMb(workerd), fileMb });
      console.error(`${seconds.toFixed(1)} s  ${stdout.trim()}`);
    };

    await pipeline(recorderExport(sessions), createWriteStream(join(folder, "source.json")));
    await run("import a recorder's export", ana, "import", "source.json");
    await run("back up", ana, "export", "first.jsonl");
    await run("restore elsewhere", ben, "import", "first.jsonl");
    await run("back up the copy", ben, "export", "second.jsonl");
    await run("export for the recorder", ben, "export", "copy.json", "--format", "recorder");

    for (const pair of [
      ["source.json", "copy.json"],
      ["first.jsonl", "second.jsonl"],
    ]) {
      const [before, after] = await Promise.all(pair.map((file) => fingerprint(join(folder, file))));
      strictEqual(after, before, `${pair.join(" and ")} differ.`);
      console.error(`${pair.join(" and ")} are equal: ${before}`);
    }
    for (const index of [0, sessions - 2]) {
      const text = Object.values(errorOf(index)).join("\n");
      const lookUp = async (key: string): Promise<{ state?: string }> => {
        // A page's address holds the project's id, which each workspace gives for itself.
        const { url: _, ...memory } = JSON.parse((await start(key, ["memory", "show", "--json"], text).ended).stdout);
        return memory;
      };
      const restored = await lookUp(ben);
      strictEqual(restored.state, "confirmed");
      deepStrictEqual(restored, await lookUp(ana));
    }
    return measured;
  } finally {
    await gateway.remove();
  }
}

const folder = mkdtempSync(join(tmpdir(), "dejabug-bench-"));
try {
  const [small, large] = [await roundTrip(SESSIONS / 10, folder), await roundTrip(SESSIONS, folder)];
  const rows = large.map((at, index) => {
    const beside = (figure: Exclude<keyof Measured, "step">): string => {
      const base = small[index]?.[figure] ?? 0;
      return `${base.toFixed(0)} → ${at[figure].toFixed(0)} (${(at[figure] / base).toFixed(2)}×)`;
    };
    return {
      step: at.step,
      "file, MB": at.fileMb.toFixed(0),
      seconds: beside("seconds"),
      "CLI's peak, MB": beside("cliMb"),
      "workerd's peak so far, MB": beside("workerdMb"),
    };
  });
  console.log(`${SESSIONS / 10} sessions → ${SESSIONS}\n${formatTable(rows)}`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
