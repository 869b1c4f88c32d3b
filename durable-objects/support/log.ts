/** One JSON line for operators. Fields hold ids, codes and figures, never a user's text. */
export function log(event: string, fields: Record<string, string | number | undefined>): void {
  console.log(JSON.stringify({ event, time: new Date().toISOString(), ...fields }));
}

/** A defect's message can quote its input, so only its type and frames are logged. */
export function logDefect(where: string, error: unknown, request?: string): void {
  const frames = error instanceof Error ? error.stack?.match(/^ {4}at .+:\d+:\d+\)?$/gm) : undefined;
  log("defect", {
    request,
    where,
    type: error instanceof Error ? error.name : typeof error,
    stack: frames?.join("\n"),
  });
}
