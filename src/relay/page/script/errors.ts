import type { Outbox } from "./outbox.ts";
import { renderArguments } from "./render.ts";
import { describeError, isError } from "./stacks.ts";

export function watchErrors(outbox: Outbox): void {
  addEventListener("error", (event) => {
    if (event instanceof ErrorEvent) outbox.add("error", "error", () => ({ text: describeUncaught(event) }));
  });
  addEventListener("unhandledrejection", ({ reason }) =>
    outbox.add("rejection", "error", () => ({ text: `Uncaught (in promise) ${renderArguments([reason])}` })),
  );
}

/** A syntax error has no frames, and nor has a thrown string, but the event knows the place. */
function describeUncaught({ error, message, filename, lineno, colno }: ErrorEvent): string {
  const place = filename && lineno ? `    at ${filename}:${lineno}:${colno}` : "";
  if (isError(error)) return `Uncaught ${describeError(error, place)}`;
  const said = error === null || error === undefined ? message : `Uncaught ${renderArguments([error])}`;
  return place ? `${said}\n${place}` : said;
}
