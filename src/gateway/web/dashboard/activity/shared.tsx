import type { Child, FC } from "hono/jsx";
import * as z from "zod";
import type { Sighted } from "../../../../core/memory/events.ts";
import { printable } from "../../../../core/text/printable.ts";
import { pathTo } from "../../../http/paths.ts";
import type { Outcome, Position } from "../../../services/journal/history.ts";
import { listProjects } from "../../../services/projects/projects.ts";
import type { Member } from "../member.tsx";
import { Pager, Tabs } from "../parts/blocks.tsx";
import { parseQuery } from "../parts/forms.tsx";
import { Badge, oneLine, type Tone } from "../parts/text.tsx";
import { render } from "../shell.tsx";

export const PAGE_ROWS = 30;

const LISTS = { "Debug logs": "/logs", Sessions: "/sessions", "Tool feedback": "/feedback" } as const;

const OUTCOMES: Record<Outcome, [string, Tone]> = {
  verified: ["Verified", "good"],
  worked: ["Worked", "good"],
  worked_modified: ["Worked, changed", "good"],
  failed: ["Fix failed", "bad"],
  unused: ["Not used", "plain"],
  diagnosis_wrong: ["Wrong cause", "warn"],
};

export const ANSWERED_BY: Record<Sighted["engine"], string> = {
  memory: "From memory",
  rules: "By a rule",
  model: "By a model",
  evidence: "Evidence only",
};

const After = z.object({
  after: z
    .string()
    .regex(/^\d{1,14}-log_\w{1,64}$/, "this is no place in the list")
    .transform((text): Position => ({ at: new Date(Number.parseInt(text, 10)), id: text.slice(text.indexOf("-") + 1) }))
    .optional(),
});

export function renderList(member: Member, title: keyof typeof LISTS, content: Child): Response | Promise<Response> {
  const links = Object.fromEntries(Object.entries(LISTS).map(([name, path]) => [name, pathTo(member, path)]));
  const header = (
    <div class="line apart">
      <h1>{title}</h1>
      <Tabs label="Activity" links={links} current={title} />
    </div>
  );
  return render(member, { title, section: "Activity", header }, content);
}

/** The page that the URL asks for, and the links to the first and the next. */
export async function loadPage<Item extends Position>(
  member: Member,
  path: string,
  list: (member: Member, after: Position | undefined, limit: number) => Promise<Item[]>,
): Promise<{ items: Item[]; pager: Child }> {
  const { after } = parseQuery(After, member.c);
  const found = await list(member, after, PAGE_ROWS + 1);
  const last = found.length > PAGE_ROWS ? found[PAGE_ROWS - 1] : undefined;
  const next = last && pathTo(member, path, { after: `${last.at.getTime()}-${last.id}` });
  return { items: found.slice(0, PAGE_ROWS), pager: <Pager first={after && pathTo(member, path)} next={next} /> };
}

export async function readProjectNames(member: Member): Promise<Map<string, string>> {
  const projects = await listProjects(member);
  return new Map(projects.map(({ id, name }) => [id, oneLine(name)]));
}

export const OutcomeBadge: FC<{ outcome: Outcome | null }> = ({ outcome }) =>
  outcome ? <Badge tone={OUTCOMES[outcome][1]}>{OUTCOMES[outcome][0]}</Badge> : <small>No outcome</small>;

export const Files: FC<{ files: string[] }> = ({ files }) => (
  <ul class="files">
    {files.map((file) => (
      <li>
        <code>{oneLine(file)}</code>
      </li>
    ))}
  </ul>
);

/** Stored text under its name, or nothing where there is none. */
export const Passage: FC<{ name: string; text: string | null | undefined }> = ({ name, text }) =>
  text ? (
    <div>
      <small>{name}</small>
      <p class="prose">{printable(text)}</p>
    </div>
  ) : null;
