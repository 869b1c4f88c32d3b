import * as z from "zod";
import { LIMITS, RunReport } from "../../../core/protocol/debugging.ts";
import { askCheckout } from "../../services/relays/ask.ts";
import { addProject, projectFields } from "./shared/answers.ts";
import { lineNumber, path, projectParameters, runParameters } from "./shared/parameters.ts";
import { defineTool } from "./shared/tool.ts";

const code = z.string().max(2_000);
const expressions = z.array(code.min(1)).max(LIMITS.expressions).optional();

const Probe = z.strictObject({
  file: path.min(1).optional(),
  line: lineNumber.optional(),
  function: z.string().max(200).optional(),
  whole: expressions,
  expressions,
  condition: code.optional(),
});
const Probes = z.array(Probe).max(LIMITS.probes).optional();

export const debugProbe = defineTool({
  name: "debug_probe",
  title: "See run-time values",
  toolset: "core",
  scope: "relay",
  description:
    "Run a command under a debugger, instead of adding prints. Returns the locals where it threw and at each probe. Node, Python, Go, C, C++, Rust.",
  annotations: { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true },
  input: z.strictObject({
    ...runParameters,
    probes: Probes.describe(
      "A file's line, read before it runs, or a function, with its result. `whole` names variables to show uncut. Expressions and conditions need --allow-all.",
    ),
    ...projectParameters,
  }),
  output: RunReport.extend(projectFields),

  async handler({ project, projectRoot, ...wanted }, context) {
    const mentioned = wanted.probes?.flatMap(({ file }) => file ?? []) ?? [];
    const hints = { project, projectRoot, filePath: wanted.cwd ?? mentioned[0], mentioned };
    const answer = await askCheckout(context, hints, "probe", { ...wanted, waitMs: LIMITS.waitMs });
    return addProject(answer.output, answer);
  },
});
