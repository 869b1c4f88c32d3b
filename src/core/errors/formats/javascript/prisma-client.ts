const INVOCATION = /^Invalid `[^`]*?(?<call>[\w$]+\.[\w$]+\(\))` invocation(?: in|:)$/m;

/** Between the call and the reason, Prisma prints the code or the query's data, depending on its settings. */
export function withoutInvocation(message: string): string {
  const call = INVOCATION.exec(message)?.groups?.call;
  return call ? `${call}: ${message.slice(message.lastIndexOf("\n") + 1).trim()}` : message;
}
