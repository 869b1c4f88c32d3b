import type { Child, FC, PropsWithChildren } from "hono/jsx";
import { DAY_MS } from "../../../core/limits.ts";
import type { MemoryState } from "../../../core/memory/record.ts";
import { printable } from "../../../core/text/printable.ts";
import { Form } from "../pages/layout.tsx";
import type { PageContext } from "../pages/session.ts";

export type Tone = "plain" | "good" | "warn" | "bad";

export const STATES: Record<MemoryState, { label: string; tone: Tone }> = {
  unseen: { label: "Unseen", tone: "plain" },
  seen: { label: "No fix", tone: "plain" },
  confirmed: { label: "Fixed", tone: "good" },
  unproven: { label: "Came back", tone: "warn" },
  anti_pattern: { label: "Fix failed", tone: "bad" },
};

const UNITS = [
  ["day", DAY_MS],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;
const RELATIVE_DAYS = 30;
const relative = new Intl.RelativeTimeFormat("en", { style: "short" });

type CardProps = { title?: string; aside?: Child; id?: string };

/** Rows and tables run to its edges, and all else is padded. */
export const Card: FC<PropsWithChildren<CardProps>> = ({ title, aside, id, children }) => (
  <section class="card" id={id}>
    {title && (
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
    )}
    {children}
  </section>
);

export const Empty: FC<PropsWithChildren<{ title: string }>> = ({ title, children }) => (
  <div class="empty">
    <strong>{title}</strong>
    {children && <p>{children}</p>}
  </div>
);

/** One line of a `<ul class="rows">`: what it is, quiet details below, and its figures or buttons at the end. */
export const Row: FC<PropsWithChildren<{ details?: Child[]; end?: Child }>> = ({ details, end, children }) => (
  <li>
    <div>
      <div class="subject">{children}</div>
      {details && <Details items={details} />}
    </div>
    {end && <div class="end">{end}</div>}
  </li>
);

export const Details: FC<{ items: Child[] }> = ({ items }) => (
  <p class="details">{items.flatMap((item) => (item ? <span>{item}</span> : []))}</p>
);

/** Names and their values. One with no value is left out. */
export const Facts: FC<{ facts: Record<string, Child> }> = ({ facts }) => (
  <dl class="facts">
    {Object.entries(facts)
      .filter(([, value]) => value)
      .map(([name, value]) => (
        <div>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
  </dl>
);

type TabsProps = { label: string; links: Record<string, string>; current: string };

export const Tabs: FC<TabsProps> = ({ label, links, current }) => (
  <nav class="pills" aria-label={label}>
    {Object.entries(links).map(([name, href]) => (
      <a href={href} aria-current={name === current ? "page" : undefined}>
        {name}
      </a>
    ))}
  </nav>
);

export const Pager: FC<{ first?: string | undefined; next?: string | undefined }> = ({ first, next }) =>
  first || next ? (
    <nav class="pager" aria-label="Pages">
      {first && (
        <a class="button" href={first}>
          First page
        </a>
      )}
      {next && (
        <a class="button" href={next} rel="next">
          Next page
        </a>
      )}
    </nav>
  ) : null;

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

export const LabelledTime: FC<{ label: string; at: number | Date }> = ({ label, at }) => (
  <>
    {label} <Time at={at} />
  </>
);

/** Stored text or a command, with its lines and spaces as they are. */
export const Verbatim: FC<{ text: string }> = ({ text }) => <pre>{printable(text)}</pre>;

type ActionProps = { c: PageContext; action: string; send?: Record<string, string>; label?: string; look?: Look };
type Look = "primary" | "danger";

/** A form that is one button. `label` tells a screen reader which row's button it is. */
export const Action: FC<PropsWithChildren<ActionProps>> = ({ c, action, send, label, look, children }) => (
  <Form c={c} action={action} hidden={send}>
    <button type="submit" class={look} aria-label={label}>
      {children}
    </button>
  </Form>
);

type SelectProps = { label: string; name: string; value?: string | undefined; options: [string, string][] };

export const Select: FC<SelectProps> = ({ label, name, value, options }) => (
  <label class="field">
    <span>{label}</span>
    <select name={name} aria-label={label}>
      {options.map(([each, text]) => (
        <option value={each} selected={each === value}>
          {text}
        </option>
      ))}
    </select>
  </label>
);
