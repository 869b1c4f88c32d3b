import type { FC, PropsWithChildren } from "hono/jsx";
import type { MemoryState } from "../../../../core/memory/record.ts";
import { printable, shorten } from "../../../../core/text/printable.ts";

export type Tone = "plain" | "good" | "warn" | "bad";

export const STATES: Record<MemoryState, { label: string; tone: Tone }> = {
  unseen: { label: "Unseen", tone: "plain" },
  seen: { label: "No fix yet", tone: "plain" },
  confirmed: { label: "Fixed", tone: "good" },
  unproven: { label: "Came back", tone: "warn" },
  anti_pattern: { label: "Fix failed", tone: "bad" },
};

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;
const RELATIVE_DAYS = 30;
const relative = new Intl.RelativeTimeFormat("en", { style: "short" });
const numbers = new Intl.NumberFormat("en");

export const Badge: FC<PropsWithChildren<{ tone?: Tone }>> = ({ tone = "plain", children }) => (
  <span class={`badge ${tone}`}>{children}</span>
);

export const State: FC<{ state: MemoryState }> = ({ state }) => (
  <Badge tone={STATES[state].tone}>{STATES[state].label}</Badge>
);

/** Relative, since the server does not know the reader's time zone. */
export const Time: FC<{ at: number | Date }> = ({ at }) => {
  const iso = new Date(at).toJSON();
  // An import can hold any number.
  if (!iso) return <>at an unknown time</>;
  const ahead = Number(at) - Date.now();
  const [unit, size] = UNITS.find(([, each]) => Math.abs(ahead) >= each) ?? [];
  const near = unit ? relative.format(Math.round(ahead / size), unit) : "just now";
  return (
    <time datetime={iso} title={`${iso.slice(0, 16).replace("T", " ")} UTC`}>
      {Math.abs(ahead) > RELATIVE_DAYS * UNITS[0][1] ? iso.slice(0, 10) : near}
    </time>
  );
};

/** Stored text or a command, with its lines and spaces as they are. */
export const Verbatim: FC<{ text: string }> = ({ text }) => <pre>{printable(text)}</pre>;

export function formatNumber(count: number): string {
  return numbers.format(count);
}

export function formatCount(count: number, one: string, many = `${one}s`): string {
  return `${formatNumber(count)} ${count === 1 ? one : many}`;
}

const LINE_CHARS = 500;

/** A stored name, path or headline, as one line that can be read and typed. An imported one can be of any length. */
export function oneLine(text: string, limit = LINE_CHARS): string {
  return shorten(printable(text).replace(/\s+/g, " ").trim(), limit);
}
