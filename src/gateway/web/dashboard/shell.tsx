import type { Child, FC } from "hono/jsx";
import { pathTo, workspacePath } from "../../http/paths.ts";
import { createStylesheet, Document, Form, ICON, workspaceLabel } from "../pages/layout.tsx";
import { cookie, type PageContext, redirectTo } from "../pages/session.ts";
import type { Member } from "./member.tsx";
import connect from "./styles/connect.css";
import error from "./styles/error.css";
import errors from "./styles/errors.css";
import overview from "./styles/overview.css";
import parts from "./styles/parts.css";
import relays from "./styles/relays.css";
import settings from "./styles/settings.css";
import shell from "./styles/shell.css";

export const DASHBOARD_STYLE = createStylesheet(shell, parts, overview, connect, errors, error, relays, settings);

const SECTIONS = {
  Overview: "",
  Errors: "/errors",
  CI: "/ci",
  Activity: "/logs",
  Patterns: "/patterns",
  Relays: "/relays",
  Settings: "/settings",
} as const;

interface Heading {
  title: string;
  section?: keyof typeof SECTIONS;
  /** In place of the plain heading. It must hold the page's `h1`. */
  header?: Child;
  /** Beside the plain heading. */
  aside?: Child;
}

export function render(member: Member, heading: Heading, content: Child): Response | Promise<Response> {
  const { title, section, header } = heading;
  const { c, workspace } = member;
  const notice = takeNotice(c);
  return c.html(
    <Document title={`${title} · ${workspaceLabel(workspace)}`} style={DASHBOARD_STYLE}>
      <a class="skip" href="#content">
        Skip to the content
      </a>
      <header class="top">
        <div class="bar">
          <a class="brand" href={pathTo(member)}>
            <img src={ICON.path} alt="" width="24" height="24" />
            <span>Dejabug</span>
          </a>
          <Workspaces member={member} />
          <Account member={member} />
        </div>
        <nav class="tabs" aria-label="Workspace">
          {Object.entries(SECTIONS).map(([name, path]) => (
            <a href={pathTo(member, path)} aria-current={name === section ? "page" : undefined}>
              {name}
            </a>
          ))}
        </nav>
      </header>
      <main id="content">
        {notice && (
          <p class="notice" role="status">
            {notice}
          </p>
        )}
        {header ?? <Title {...heading} />}
        {content}
      </main>
    </Document>,
  );
}

const Title: FC<Heading> = ({ title, aside }) =>
  aside === undefined ? (
    <h1>{title}</h1>
  ) : (
    <div class="line apart">
      <h1>{title}</h1>
      {aside}
    </div>
  );

const Workspaces: FC<{ member: Member }> = ({ member: { workspace, workspaces } }) => (
  <details class="menu" name="menu">
    <summary aria-label={`Workspace: ${workspaceLabel(workspace)}`}>
      <span>{workspaceLabel(workspace)}</span>
    </summary>
    <div>
      {workspaces.map((each) => (
        <a href={workspacePath(each.name)} aria-current={each.id === workspace.id ? "true" : undefined}>
          {workspaceLabel(each)} <small>{each.kind === "private" ? "only you" : each.role}</small>
        </a>
      ))}
      <a href="/account#teams">New team…</a>
    </div>
  </details>
);

const Account: FC<{ member: Member }> = ({ member: { c, user } }) => (
  <details class="menu end" name="menu">
    <summary>
      <span>{user.email}</span>
    </summary>
    <div>
      <p class="quiet">Signed in as {user.email}.</p>
      <a href="/account">Your account</a>
      <Form c={c} action="/sign-out">
        <button type="submit">Sign out</button>
      </Form>
    </div>
  </details>
);

const NOTICE = "dejabug_notice";
const NOTICE_SECONDS = 30;

/** Redirects to `path`, which shows the notice. It travels in a cookie, since anyone could put words in a link. */
export function redirectWithNotice(c: PageContext, path: string, notice: string): Response {
  cookie(c, NOTICE).set(notice, NOTICE_SECONDS);
  return redirectTo(c, path);
}

function takeNotice(c: PageContext): string | undefined {
  const notice = cookie(c, NOTICE).get();
  if (notice) cookie(c, NOTICE).clear();
  return notice;
}
