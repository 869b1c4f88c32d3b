import { ProtocolError, ProtocolErrorCode, type Server } from "@modelcontextprotocol/server";

// What a server offers beside its tools. The gateway and the stdio bridge list the same.

export const STATUS_URI = "debug://status";

const STATUS = {
  title: "Run-time status",
  description:
    "Errors from the dev server, its build and its pages, what is new since the last read, and what memory knows of each.",
  mimeType: "text/plain",
};

export function parseStatusUri(uri: string): { project?: string } {
  if (uri !== STATUS_URI && !uri.startsWith(`${STATUS_URI}?`))
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, `The only resource is ${STATUS_URI}.`, { uri });
  const project = new URLSearchParams(uri.slice(STATUS_URI.length)).get("project");
  return project ? { project } : {};
}

const DEBUG_ALL = {
  name: "debug-all",
  title: "Run every diagnostic",
  description: "Gather every signal about a bug at once, and then find its cause.",
  arguments: [{ name: "problem", description: "What is wrong, or the error's text.", required: false }],
};

const STEPS = `Debug this project with Dejabug's tools. First make these calls together, in one turn, leaving out any tool that is not listed:

- debug_capture, for terminal, build and browser errors and what memory knows of them
- debug_recall, with the problem's words, and debug_patterns
- debug_visual and debug_perf, if the project has pages
- debug_setup, to learn what can be run here

One that fails does not stop the others. Then call debug_error with the most telling error, or else with the problem, and debug_trace or debug_probe for any value that you would have to guess.

Say what each signal showed, the cause, and the fix. After fixing it, call debug_verify, or for an error in a page reload it and call report_outcome.`;

export const CAPABILITIES = { tools: {}, resources: {}, prompts: {} };

/** Answers all that needs no gateway. Reading the resource is left to the caller. */
export function registerResourcesAndPrompts(server: Server): void {
  server.setRequestHandler("resources/list", () => ({ resources: [{ uri: STATUS_URI, name: "status", ...STATUS }] }));
  server.setRequestHandler("resources/templates/list", () => ({
    resourceTemplates: [{ uriTemplate: `${STATUS_URI}{?project}`, name: "project-status", ...STATUS }],
  }));
  server.setRequestHandler("prompts/list", () => ({ prompts: [DEBUG_ALL] }));
  server.setRequestHandler("prompts/get", ({ params }) => {
    if (params.name !== DEBUG_ALL.name)
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, `The only prompt is ${DEBUG_ALL.name}.`);
    const problem = params.arguments?.problem?.trim();
    const text = problem ? `${STEPS}\n\nThe problem:\n${problem}` : STEPS;
    return { description: DEBUG_ALL.description, messages: [{ role: "user", content: { type: "text", text } }] };
  });
}
