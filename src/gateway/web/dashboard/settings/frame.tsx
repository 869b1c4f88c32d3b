import type { Child, FC, PropsWithChildren } from "hono/jsx";
import * as z from "zod";
import { pathTo } from "../../../http/paths.ts";
import { Field } from "../../pages/layout.tsx";
import { parseQuery } from "../../pages/session.ts";
import { Pager, Tabs } from "../components.tsx";
import { type Answer, type Member, may } from "../member.tsx";
import { render } from "../shell.tsx";

const TABS = {
  Members: { path: "/settings/members", need: "read" },
  Clients: { path: "/settings/clients", need: "read" },
  Keys: { path: "/settings/keys", need: "read" },
  Projects: { path: "/settings/projects", need: "read" },
  "Audit trail": { path: "/settings/audit", need: "manage" },
  Export: { path: "/settings/export", need: "manage" },
} as const;
type Tab = keyof typeof TABS;

export const PAGE_ROWS = 50;
const Paged = z.object({ page: z.coerce.number().int().min(1).max(100_000).default(1) });

export function tabPath(member: Member, tab: Tab, below = ""): string {
  return pathTo(member, TABS[tab].path + below);
}

export function renderTab(member: Member, tab: Tab, content: Child): Answer {
  const open = Object.entries(TABS).filter(([, { need }]) => may(member, need));
  const links = Object.fromEntries(open.map(([name, { path }]) => [name, pathTo(member, path)]));
  const tabs = <Tabs label="Settings" links={links} current={tab} />;
  return render(member, { title: tab, section: "Settings", header: <h1>Settings</h1> }, [tabs, content]);
}

/** The part of a list that the address asks for. Past the end, the last part, since a row may just have gone. */
export function paginate<Item>(member: Member, tab: Tab, items: Item[]): { shown: Item[]; pager: Child } {
  const last = Math.max(1, Math.ceil(items.length / PAGE_ROWS));
  const page = Math.min(parseQuery(Paged, member.c).page, last);
  const next = page < last ? pathTo(member, TABS[tab].path, { page: page + 1 }) : undefined;
  return {
    shown: items.slice((page - 1) * PAGE_ROWS, page * PAGE_ROWS),
    pager: <Pager first={page > 1 ? tabPath(member, tab) : undefined} next={next} />,
  };
}

export function formatScopes(scopes: string[]): string {
  return scopes.map((scope) => scope.replace("memory:", "")).join(", ");
}

/** A new secret. It appears only in the answer to its form, so no address, cookie or later page holds it. */
export const ShownOnce: FC<{ title: string; secret: string; advice: string }> = ({ title, secret, advice }) => (
  <section class="notice once" role="status">
    <h2>{title}</h2>
    <pre>{secret}</pre>
    <p>Copy it now: it is not shown again. {advice}</p>
  </section>
);

export const Confirmation: FC<{ word: string; typed: string | undefined }> = ({ word, typed }) => (
  <Field
    label={`Type ${word} to confirm`}
    input={{ name: "confirm", value: typed, autocomplete: "off", autocapitalize: "none", spellcheck: false }}
  />
);

/** The end of a form that asks before something that is hard to undo. */
export const ConfirmButtons: FC<PropsWithChildren<{ back: string }>> = ({ back, children }) => (
  <div class="line">
    <button type="submit" class="danger">
      {children}
    </button>
    <a class="button" href={back}>
      Cancel
    </a>
  </div>
);
