import * as z from "zod";
import { Failure } from "../../../core/failure.ts";
import { numberLines } from "../../../core/text/lines.ts";
import { askCheckout } from "../../services/relays/ask.ts";
import { collectNotes, projectFields } from "./shared/answers.ts";
import { lineNumber, path, projectParameters } from "./shared/parameters.ts";
import { defineTool } from "./shared/tool.ts";

export const readFile = defineTool({
  name: "read_file",
  title: "Read a project file",
  toolset: "core",
  scope: "relay",
  description: "Read a text file of the user's checkout, in numbered pages. Secret and git-ignored files are refused.",
  annotations: { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false },
  input: z.strictObject({
    path: path.describe("Relative to the project root, or absolute."),
    startLine: lineNumber.optional().describe("Default 1."),
    endLine: lineNumber.optional().describe("Default: as far as fits."),
    ...projectParameters,
  }),
  output: z.object({
    path: z.string().describe("Relative to the project root."),
    start_line: z.number().describe("The first line returned."),
    end_line: z.number().describe("The last line returned."),
    total_lines: z.number().describe("How many lines the file has."),
    content: z.string().describe("The lines, numbered, with credentials redacted."),
    next_start_line: z.number().optional().describe("Where to go on from, when what was asked for did not fit."),
    checkout: z.string().describe("The folder that the relay serves."),
    ...projectFields,
  }),

  async handler({ path, startLine, endLine, ...hints }, context) {
    if (startLine && endLine && endLine < startLine) {
      throw new Failure("invalid_argument", `endLine (${endLine}) comes before startLine (${startLine}).`);
    }
    const answer = await askCheckout(context, { ...hints, filePath: path }, "read_file", { path, startLine, endLine });
    const { output: file, project, root, note } = answer;
    const lastLine = file.startLine + file.lines.length - 1;
    const wanted = Math.min(endLine ?? file.totalLines, file.totalLines);
    return {
      path: file.path,
      start_line: file.startLine,
      end_line: lastLine,
      total_lines: file.totalLines,
      content: numberLines(file.lines, file.startLine),
      next_start_line: lastLine < wanted ? lastLine + 1 : undefined,
      project,
      checkout: root,
      notes: collectNotes(
        note,
        lastLine < wanted && `Cut after line ${lastLine} to fit. Call again with startLine ${lastLine + 1} for more.`,
        file.shortenedLines.length > 0 && `These lines are too long to show whole: ${file.shortenedLines.join(", ")}.`,
      ),
    };
  },
});
