/** Events in the shape that Claude Code sends. */
const event = (cwd: string, command: string) => ({
  session_id: "session",
  cwd,
  tool_name: "Bash",
  tool_input: { command },
  duration_ms: 100,
});

export function failure(cwd: string, output: string, { command = "node main.mjs", code = 1, ...rest } = {}) {
  const error = `Exit code ${code}\n${output}`;
  return { ...event(cwd, command), hook_event_name: "PostToolUseFailure", error, is_interrupt: false, ...rest };
}

export function success(cwd: string, stdout: string, { command = "node main.mjs", response = {}, ...rest } = {}) {
  const tool_response = { stdout, stderr: "", interrupted: false, ...response };
  return { ...event(cwd, command), hook_event_name: "PostToolUse", tool_response, ...rest };
}
