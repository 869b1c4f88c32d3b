import type { FC, PropsWithChildren } from "hono/jsx";
import type * as z from "zod";
import { parseArguments } from "../../../http/parse-arguments.ts";
import { Form } from "../../pages/layout.tsx";
import type { PageContext } from "../../pages/session.ts";

/** A form that is one button. `label` tells a screen reader which row's button it is. */
export const Action: FC<
  PropsWithChildren<{
    c: PageContext;
    action: string;
    send?: Record<string, string>;
    label?: string;
    look?: "primary" | "danger";
  }>
> = ({ c, action, send, label, look, children }) => (
  <Form c={c} action={action} hidden={send}>
    <button type="submit" class={look} aria-label={label}>
      {children}
    </button>
  </Form>
);

export const Select: FC<{ label: string; name: string; value?: string | undefined; options: [string, string][] }> = ({
  label,
  name,
  value,
  options,
}) => (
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

/** A field that was left empty counts as absent. */
export function parseQuery<Schema extends z.ZodObject>(schema: Schema, c: PageContext): z.output<Schema> {
  return parseArguments(schema, dropEmpty(new URL(c.req.url).searchParams));
}

export function parseForm<Schema extends z.ZodObject>(schema: Schema, c: PageContext): z.output<Schema> {
  return parseArguments(schema, dropEmpty(c.var.form));
}

function dropEmpty(fields: URLSearchParams): Record<string, string> {
  return Object.fromEntries([...fields].filter(([, value]) => value !== ""));
}
