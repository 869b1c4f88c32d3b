import { Failure } from "../../core/failure.ts";
import type { Launch } from "../../core/protocol/debugging.ts";
import { shorten } from "../../core/text/printable.ts";
import { type Root, within } from "../root.ts";
import type { Command } from "../run/command.ts";
import { quoted } from "./command-line.ts";
import { parseRequest, type Requested } from "./requested.ts";
import { extraArguments, parseRunGrant, type RunGrant } from "./run-grant.ts";
import { objectionTo } from "./wildcard.ts";

const ASK_FOR_ALL = "Only the user can allow that, by starting the relay as `dejabug relay --allow-all`.";

/** What the relay's owner has allowed beyond reading. Neither the gateway nor the repository can add to it. */
export class Grants {
  readonly #root: Root;
  readonly #runs: RunGrant[];
  readonly #all: boolean;

  static async from(
    root: Root,
    { allowRun = [], allowAll = false }: { allowRun?: string[]; allowAll?: boolean },
  ): Promise<Grants> {
    return new Grants(root, await Promise.all(allowRun.map((text) => parseRunGrant(root, text))), allowAll);
  }

  private constructor(root: Root, runs: RunGrant[], all: boolean) {
    this.#root = root;
    this.#runs = runs;
    this.#all = all;
  }

  describe(): string {
    if (this.#all) return "It can run any command and any code, as you.";
    if (this.#runs.length === 0) return "It can only read.";
    return `It can read, and run ${this.#runs.map(({ text }) => `\`${text}\``).join(", ")}.`;
  }

  /** `what` is the start of a sentence, such as "A condition". */
  requireAll(what: string): void {
    if (!this.#all) throw new Failure("refused", `${what} can run any code on the user's machine. ${ASK_FOR_ALL}`);
  }

  /** The only way to a `Command`. Throws a refusal that names the flag which would allow it. */
  async permit(launch: Launch): Promise<Command> {
    const requested = await parseRequest(this.#root, launch);
    if (this.#all) return requested.needsShell || requested.hasPattern ? requested.inShell : requested.command;
    if (requested.needsShell) this.requireAll("A command with a pipe, a redirection or a substitution");
    if (Object.keys(launch.env ?? {}).length > 0) this.requireAll("Setting the environment");

    let objection = "";
    for (const { grant, command } of this.#candidates(requested)) {
      const extra = extraArguments(grant, command);
      if (!extra) continue;
      const problem = await this.#firstObjection(command, extra);
      if (!problem) return command;
      objection = ` The * of \`${grant.text}\` does not admit ${problem}.`;
    }
    throw new Failure(
      "refused",
      `The relay may not run that.${objection} ${this.describe()} Only the user can allow it, by starting the relay as: ${this.#flagFor(requested.command)}`,
    );
  }

  /** A call that names no folder means the root, or failing that a grant's own. */
  #candidates({ command, namesFolder }: Requested): { grant: RunGrant; command: Command }[] {
    const elsewhere = namesFolder
      ? []
      : this.#runs.map((grant) => ({ grant, command: { ...command, cwd: grant.command.cwd } }));
    return [...this.#runs.map((grant) => ({ grant, command })), ...elsewhere];
  }

  async #firstObjection(command: Command, extra: string[]): Promise<string | undefined> {
    for (const argument of extra) {
      const objection = await objectionTo(this.#root, command, argument);
      if (objection) return `${quoted(shorten(argument, 100))}, which ${objection}`;
    }
    return undefined;
  }

  #flagFor(command: Command): string {
    return `dejabug relay --allow-run ${quoted(describeCommand(this.#root, command))}`;
  }
}

/** A command as it would be typed at the root. */
export function describeCommand(root: Root, { argv, cwd, env }: Command): string {
  const folder = within(root.path, cwd);
  const settings = Object.entries(env).map(([name, value]) => `${name}=${quoted(value)} `);
  return `${folder ? `cd ${quoted(folder)} && ` : ""}${settings.join("")}${quoted(...argv)}`;
}
