import type { EventSender } from "./event-sender.ts";
import { renderArguments } from "./render.ts";
import { captureStack } from "./stacks.ts";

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

export function watchConsole(outbox: EventSender): void {
  const isVites = viteListener(outbox);
  for (const [method, level] of LEVELS) {
    // A proxy keeps the function's name and length.
    console[method] = new Proxy(console[method], {
      apply(original, self, values: unknown[]) {
        const isSilent = method === "assert" ? values[0] : isVites(values);
        const said = method === "assert" ? ["Assertion failed:", ...values.slice(1)] : values;
        if (!isSilent)
          outbox.add("console", level, () => {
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
function viteListener(outbox: EventSender): (values: unknown[]) => boolean {
  // A count, because two updates can overlap: both failures are then printed before either "hot updated".
  let failures = 0;
  return (values) => {
    const [first, second] = values;
    if (typeof first !== "string" || !first.startsWith("[vite]")) return false;
    const text = typeof second === "string" ? `${first} ${second}` : first;
    if (/^\[vite\] (?:css )?hot updated: /.test(text)) {
      // It says so even of a module that it has just failed to load.
      if (failures > 0) failures--;
      else outbox.add("update", "info", () => ({ text }));
      return true;
    }
    if (text.startsWith("[vite] Failed to reload ")) failures++;
    return /^\[vite\] connect(?:ing\.\.|ed)\.$/.test(text);
  };
}
