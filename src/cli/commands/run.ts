import { messageOf } from "../../core/failure.ts";
import { printable } from "../../core/text/printable.ts";
import { passThrough } from "../run/pass-through.ts";
import { Reach } from "../run/reach.ts";

/** Whatever goes wrong on our side is one line on standard error, and never changes how the command ends. */
export async function run(argv: [string, ...string[]], { learn = !isCi() }: { learn?: boolean }): Promise<void> {
  const reach = new Reach();
  // Loaded while the gateway is being asked whether it is there.
  const { Remembering } = await import("../run/remember.ts");
  const remembering = await Remembering.before(argv, learn, reach).catch((error: unknown) => messageOf(error));
  const startedAt = Date.now();
  const { exitCode, signal, isVoid, output } = await passThrough(argv);
  reach.refresh();

  const remember = async (): Promise<string[]> => {
    if (isVoid) return [];
    if (typeof remembering === "string") return exitCode === 0 ? [] : [`Memory was not asked. ${remembering}`];
    return exitCode === 0 ? remembering.passed(output, startedAt) : remembering.failed(output, startedAt);
  };
  const lines = await remember().catch((error: unknown) => [`Memory is out of reach. ${messageOf(error)}`]);
  const said = lines.map(
    (line) => `${line.startsWith(" ") ? "" : "Dejabug: "}${printable(line).replaceAll("\n", " ")}\n`,
  );

  // A request that is still on its way would keep the process alive.
  await Promise.all([flushed(process.stdout, ""), flushed(process.stderr, said.join(""))]);
  if (signal && /^SIG(?:INT|TERM|HUP|KILL)$/.test(signal)) process.kill(process.pid, signal);
  process.exit(exitCode);
}

/** In CI the next pass is of another checkout, so there is nothing to learn from. */
function isCi(): boolean {
  return !/^(?:|0|false)$/i.test(process.env.CI ?? "");
}

function flushed(stream: NodeJS.WriteStream, text: string): Promise<void> {
  return new Promise((resolve) => stream.write(text, () => resolve()));
}
