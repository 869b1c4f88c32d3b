import type { EventSender } from "./event-sender.ts";

export function watchLifecycle(outbox: EventSender): void {
  addEventListener("load", () => outbox.add("load", "info", () => ({ text: `Loaded ${location.pathname}` })), {
    once: true,
  });
  watchWebpack(outbox);
  addEventListener("DOMContentLoaded", () => watchViteOverlay(outbox), { once: true });
}

/** Each update is a script, whatever the dev server and however little it logs. */
function watchWebpack(outbox: EventSender): void {
  const onLoad = ({ target }: Event): void => {
    if (target instanceof HTMLScriptElement && /\.hot-update\.m?js(?:\?|$)/.test(target.src))
      outbox.add("update", "info", () => ({ text: "[webpack] hot updated" }));
  };
  document.addEventListener("load", onLoad, true);
}

function watchViteOverlay(outbox: EventSender): void {
  const { body } = document;
  if (!body) return;
  const notice = (node: Node): void => {
    if (!(node instanceof Element) || node.localName !== "vite-error-overlay") return;
    const part = (name: string): string => node.shadowRoot?.querySelector(name)?.textContent?.trim() ?? "";
    // Its stack is Vite's own.
    outbox.add("build", "error", () => ({
      text: [`${part(".plugin")} ${part(".message-body")}`, part(".file"), part(".frame")].join("\n").trim(),
    }));
  };
  body.childNodes.forEach(notice);
  new MutationObserver((changes) => {
    for (const { addedNodes } of changes) addedNodes.forEach(notice);
  }).observe(body, { childList: true });
}
