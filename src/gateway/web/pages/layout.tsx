import { raw } from "hono/html";
import type { Child, FC, JSX, PropsWithChildren } from "hono/jsx";
import { digest } from "../../../core/digest.ts";
import { randomHex } from "../../../core/ids.ts";
import type { Workspace } from "../../../core/principal.ts";
import { printable } from "../../../core/text/printable.ts";
import { getBasePath } from "./browser-path.ts";
import { FORM_ID } from "./send-once.ts";
import { currentPath, type PageContext } from "./session.ts";
import css from "./style.css";
import theme from "./theme.css";

interface Asset {
  path: string;
  type: string;
  text: string;
}

export const STYLE = createStylesheet(css);
export const ICON = createAsset(
  "svg",
  "image/svg+xml",
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="8" fill="#0f766e"/>
  <circle cx="19.5" cy="16" r="6.5" fill="#fff"/><circle cx="12.5" cy="16" r="6.5" fill="#fff" opacity=".5"/></svg>`,
);

/** Answers with a page whose heading is `title`. */
export function showPage(c: PageContext, title: string, content: Child): Response | Promise<Response> {
  const { user } = c.var;
  return c.html(
    <Document title={title} style={STYLE}>
      <header>
        <img src={ICON.path} alt="" width="28" height="28" />
        Dejabug
      </header>
      <main>
        <h1>{title}</h1>
        {content}
      </main>
      {user && (
        <footer>
          <Form c={c} action="/sign-out" hidden={{ next: c.req.method === "GET" ? currentPath(c) : "/" }}>
            <span>Signed in as {user.email}.</span>
            <button type="submit" class="link">
              Sign out
            </button>
          </Form>
        </footer>
      )}
    </Document>,
  );
}

export const Document: FC<PropsWithChildren<{ title: string; style: Asset }>> = ({ title, style, children }) => (
  <>
    {raw("<!doctype html>")}
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{`${title} · Dejabug`}</title>
        <link rel="stylesheet" href={style.path} />
        <link rel="icon" href={ICON.path} />
      </head>
      <body>{children}</body>
    </html>
  </>
);

type FormProps = { c: PageContext; action?: string; hidden?: Record<string, string> };

/** Posts to this page, unless `action` names another. It is safe to send twice. */
export const Form: FC<PropsWithChildren<FormProps>> = ({ c, action = currentPath(c), hidden, children }) => (
  <form method="post" action={getBasePath(c) + action}>
    {Object.entries({ ...hidden, form_token: c.var.formToken, [FORM_ID]: randomHex(32) }).map(([name, value]) => (
      <input type="hidden" name={name} value={value} />
    ))}
    {children}
  </form>
);

type FieldProps = { label: string; hint?: string; input: JSX.IntrinsicElements["input"] };

export const Field: FC<FieldProps> = ({ label, hint, input }) => (
  <label class="field">
    {label}
    <input required {...input} />
    {hint && <small>{hint}</small>}
  </label>
);

export const Submit: FC<PropsWithChildren> = ({ children }) => (
  <button type="submit" class="primary">
    {children}
  </button>
);

/** Our messages mark commands with backticks, for terminals and agents. */
export const Problem: FC<{ text: string | undefined }> = ({ text }) =>
  text ? (
    <p class="problem" role="alert">
      {dropCommandAdvice(text)
        .split("`")
        .map((part, at) => (at % 2 === 1 ? <code>{part}</code> : part))}
    </p>
  ) : null;

/** The commands for which the dashboard has controls. */
const COMMAND = "`dejabug (?:team|workspace list|project (?:list|delete)|key|client)\\b[^`]*`";

/** Takes out "with `dejabug team role`", and any other sentence that advises such a command. */
function dropCommandAdvice(text: string): string {
  const [first, ...rest] = text.replace(new RegExp(` with ${COMMAND}`, "g"), "").split(/(?<=\.) /);
  return [first, ...rest.filter((sentence) => !new RegExp(COMMAND).test(sentence))].join(" ");
}

/** What was typed, for an error page that cannot show the form again. No page is cached, so going back may find the form empty. */
export const Unsaved: FC<{ c: PageContext }> = ({ c }) =>
  c.var.written?.length ? (
    <>
      <p>Here is what you wrote. Copy it before you leave this page.</p>
      {c.var.written.map((text) => (
        <label class="field">
          Not saved
          <textarea readonly rows={8} cols={32}>
            {printable(text)}
          </textarea>
        </label>
      ))}
    </>
  ) : null;

export function workspaceLabel({ kind, name }: Workspace): string {
  return kind === "private" ? "Private" : name;
}

/** Named by its content, so that a browser can keep it for good. */
function createAsset(extension: string, type: string, text: string): Asset {
  return { path: `/assets/${digest(text).slice(0, 12)}.${extension}`, type, text };
}

export function createStylesheet(...parts: string[]): Asset {
  return createAsset("css", "text/css; charset=utf-8", [theme, ...parts].join("\n"));
}
