// Runs first in every page, and only watches: whatever goes wrong here must not reach the page.

import { watchConsole } from "./console.ts";
import { watchErrors } from "./errors.ts";
import { watchLifecycle } from "./lifecycle.ts";
import { Outbox } from "./outbox.ts";
import { watchRequests } from "./requests.ts";

/** The proxy wraps the bundle in a function that takes this. */
declare const TOKEN: string;

/** A page has two copies when it comes through both the Vite plugin and the proxy. */
const STARTED = Symbol.for("dejabug.capture");

// A framework that hydrates the whole document would find a tag that it did not render.
document.currentScript?.remove();

if (!(STARTED in window)) {
  Object.defineProperty(window, STARTED, { value: true });
  const outbox = new Outbox(TOKEN);
  for (const watch of [watchConsole, watchErrors, watchRequests, watchLifecycle]) watch(outbox);
}
