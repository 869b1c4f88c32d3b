// Runs first in every page, and only watches: whatever goes wrong here must not reach the page.

import { watchConsole } from "./console.ts";
import { EventSender } from "./event-sender.ts";
import { watchLifecycle } from "./lifecycle.ts";
import { renderArguments } from "./render.ts";
import { watchRequests } from "./requests.ts";
import { describeError, isError } from "./stacks.ts";

/** The proxy wraps the bundle in a function that takes this. */
declare const TOKEN: string;

/** A page has two copies when it comes through both the Vite plugin and the proxy. */
const STARTED = Symbol.for("dejabug.capture");

// A framework that hydrates the whole document would find a tag that it did not render.
document.currentScript?.remove();

if (!(STARTED in window)) {
  Object.defineProperty(window, STARTED, { value: true });
  const outbox = new EventSender(TOKEN);
  for (const watch of [watchConsole, watchErrors, watchRequests, watchLifecycle]) watch(outbox);
}

function watchErrors(outbox: EventSender): void {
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
