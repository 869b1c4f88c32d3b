// Runs first in every page, and only watches: whatever goes wrong here must not reach the page.

import { EventSender } from "./event-sender.ts";
import { captureStack, describeError, isError, renderArguments } from "./render.ts";
import { watchRequests } from "./requests.ts";

const LEVELS = [
  ["debug", "info"],
  ["log", "info"],
  ["info", "info"],
  ["dir", "info"],
  ["table", "info"],
  ["trace", "info"],
  ["warn", "warn"],
  ["error", "error"],
  ["assert", "error"],
] as const;

/** The proxy wraps the bundle in a function that takes this. */
declare const TOKEN: string;

/** A page has two copies when it comes through both the Vite plugin and the proxy. */
const STARTED = Symbol.for("dejabug.capture");

// A framework that hydrates the whole document would find a tag that it did not render.
document.currentScript?.remove();

if (!(STARTED in window)) {
  Object.defineProperty(window, STARTED, { value: true });
  const sender = new EventSender(TOKEN);
  for (const watch of [watchConsole, watchErrors, watchRequests, watchLifecycle]) watch(sender);
}

function watchErrors(sender: EventSender): void {
  addEventListener("error", (event) => {
    if (event instanceof ErrorEvent) sender.add("error", "error", () => ({ text: describeUncaught(event) }));
  });
  addEventListener("unhandledrejection", ({ reason }) =>
    sender.add("rejection", "error", () => ({ text: `Uncaught (in promise) ${renderArguments([reason])}` })),
  );
}

/** A syntax error has no frames, and nor has a thrown string, but the event knows the place. */
function describeUncaught({ error, message, filename, lineno, colno }: ErrorEvent): string {
  const place = filename && lineno ? `    at ${filename}:${lineno}:${colno}` : "";
  if (isError(error)) return `Uncaught ${describeError(error, place)}`;
  const said = error === null || error === undefined ? message : `Uncaught ${renderArguments([error])}`;
  return place ? `${said}\n${place}` : said;
}

function watchConsole(sender: EventSender): void {
  const isVites = createViteListener(sender);
  for (const [method, level] of LEVELS) {
    // A proxy keeps the function's name and length.
    console[method] = new Proxy(console[method], {
      apply(original, self, values: unknown[]) {
        const isSilent = method === "assert" ? values[0] : isVites(values);
        const said = method === "assert" ? ["Assertion failed:", ...values.slice(1)] : values;
        if (!isSilent)
          sender.add("console", level, () => {
            const text = renderArguments(said);
            if (method === "trace") return { text: `${text}\n${captureStack()()}` };
            return { text, caller: level === "info" ? undefined : captureStack()() };
          });
        return Reflect.apply(original, self, values);
      },
    });
  }
}

/** Vite's client tells of a hot update only in the console. The listener says whether a message is dealt with. */
function createViteListener(sender: EventSender): (values: unknown[]) => boolean {
  // A count, because two updates can overlap: both failures are then printed before either "hot updated".
  let failures = 0;
  return (values) => {
    const [first, second] = values;
    if (typeof first !== "string" || !first.startsWith("[vite]")) return false;
    const text = typeof second === "string" ? `${first} ${second}` : first;
    if (/^\[vite\] (?:css )?hot updated: /.test(text)) {
      // It says so even of a module that it has just failed to load.
      if (failures > 0) failures--;
      else sender.add("update", "info", () => ({ text }));
      return true;
    }
    if (text.startsWith("[vite] Failed to reload ")) failures++;
    return /^\[vite\] connect(?:ing\.\.|ed)\.$/.test(text);
  };
}

function watchLifecycle(sender: EventSender): void {
  const onLoad = (): void => sender.add("load", "info", () => ({ text: `Loaded ${location.pathname}` }));
  addEventListener("load", onLoad, { once: true });
  watchWebpack(sender);
  addEventListener("DOMContentLoaded", () => watchViteOverlay(sender), { once: true });
}

/** Each update is a script, whatever the dev server and however little it logs. */
function watchWebpack(sender: EventSender): void {
  const onLoad = ({ target }: Event): void => {
    if (target instanceof HTMLScriptElement && /\.hot-update\.m?js(?:\?|$)/.test(target.src))
      sender.add("update", "info", () => ({ text: "[webpack] hot updated" }));
  };
  document.addEventListener("load", onLoad, true);
}

function watchViteOverlay(sender: EventSender): void {
  const { body } = document;
  if (!body) return;
  const notice = (node: Node): void => {
    if (!(node instanceof Element) || node.localName !== "vite-error-overlay") return;
    const part = (name: string): string => node.shadowRoot?.querySelector(name)?.textContent?.trim() ?? "";
    // Its stack is Vite's own.
    sender.add("build", "error", () => ({
      text: [`${part(".plugin")} ${part(".message-body")}`, part(".file"), part(".frame")].join("\n").trim(),
    }));
  };
  body.childNodes.forEach(notice);
  new MutationObserver((changes) => {
    for (const { addedNodes } of changes) addedNodes.forEach(notice);
  }).observe(body, { childList: true });
}
