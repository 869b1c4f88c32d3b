import { homedir } from "node:os";
import type { Command } from "commander";
import { DEFAULT_DATA_DIR } from "../../src/client/config-path.ts";
import { table } from "./table.ts";

const PREAMBLE = `# Commands

<!-- Written from src/cli/program by \`npm run docs\`. Edit the commands, not this page. -->

\`<this>\` is required, \`[this]\` is optional, and \`...\` takes several. Every command takes \`-h\` or \`--help\`.`;

export function commandReference(program: Command): string {
  const commands = listCommands(program);
  const groups = [...new Set(commands.map((command) => command.helpGroup()))].map((group) => [
    group.replace(/:$/, ""),
    commands
      .filter((command) => command.helpGroup() === group)
      .map((command) => `[\`${command.name()}\`](#${program.name()}-${command.name()})`)
      .join(", "),
  ]);
  const sections = commands.flatMap((command) => renderCommand(command, [program.name()]));
  const page = [PREAMBLE, table(["For", "Commands"], groups), ...renderDetails(program), ...sections].join("\n\n");
  // The page must be the same on every machine.
  return `${page.replaceAll(DEFAULT_DATA_DIR, DEFAULT_DATA_DIR.replace(homedir(), "~"))}\n`;
}

/** Without the hidden ones, and without commander's own `help`. */
function listCommands(parent: Command): Command[] {
  const visible = parent.createHelp().visibleCommands(parent);
  return parent.commands.filter((command) => visible.includes(command));
}

function renderCommand(command: Command, parents: string[]): string[] {
  const path = [...parents, command.name()];
  const usage = [...path, command.usage()].join(" ").replace(" [options]", "").trim();
  const summary = `${escapeProse(command.description()).replace(/^./, (letter) => letter.toUpperCase())}.`;
  return [
    `${"#".repeat(path.length)} ${path.join(" ")}`,
    usage === path.join(" ") ? summary : `\`${usage}\`: ${escapeProse(command.description())}.`,
    ...renderDetails(command),
    ...listCommands(command).flatMap((child) => renderCommand(child, path)),
  ];
}

function renderDetails(command: Command): string[] {
  const help = command.createHelp();
  const rows = [
    ...command.registeredArguments
      .filter(({ description }) => description)
      .map((argument) => [argument.name(), help.argumentDescription(argument)]),
    ...command.options.filter(({ hidden }) => !hidden).map((option) => [option.flags, help.optionDescription(option)]),
  ].map(([term, meaning]) => [`\`${term}\``, escapeProse(meaning)]);
  return [...(rows.length ? [table(["Option", "Meaning"], rows)] : []), ...renderNotes(command)];
}

/** What `addHelpText` adds, which commander gives only by printing it. Indented lines become a code block. */
function renderNotes(command: Command): string[] {
  let printed = "";
  command.configureOutput({
    writeOut: (text) => {
      printed += text;
    },
    getOutHasColors: () => false,
  });
  command.outputHelp();
  const notes = printed.replace(command.helpInformation(), "");
  const blocks = notes.match(/(?:^ {2}.*\n?)+|(?:^\S.*\n?)+/gm) ?? [];
  return blocks
    .filter((block) => !/^Examples?:\n$/.test(block))
    .map((block) =>
      block.startsWith(" ") ? `\`\`\`\n${block.replace(/^ {2}/gm, "").trimEnd()}\n\`\`\`` : escapeProse(block.trim()),
    );
}

/** Outside code, Markdown would take `<name>` for a tag and `*` for emphasis. */
function escapeProse(text: string): string {
  return text.replace(/`[^`]*`|[<*]/g, (found) => (found.length > 1 ? found : `\\${found}`));
}
