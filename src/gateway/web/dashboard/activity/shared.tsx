import type { Child, FC } from "hono/jsx";
import { printable } from "../../../../core/text/printable.ts";
import { pathTo } from "../../../http/paths.ts";
import { listProjects } from "../../../services/projects/projects.ts";
import { Details, Tabs } from "../components.tsx";
import { oneLine } from "../format.ts";
import type { Answer, Member } from "../member.tsx";
import { render } from "../shell.tsx";

export const PAGE_ROWS = 30;

export const LISTS = { "Debug logs": "/logs", Sessions: "/sessions", "Tool feedback": "/feedback" } as const;
type ListName = keyof typeof LISTS;

export function renderList(member: Member, title: ListName, content: Child): Answer {
  const links = Object.fromEntries(Object.entries(LISTS).map(([name, path]) => [name, pathTo(member, path)]));
  const aside = <Tabs label="Activity" links={links} current={title} />;
  return render(member, { title, section: "Activity", aside }, content);
}

type ItemHeading = { list: ListName; project: string | undefined; title: string };

/** The page of one log or session, under a link to its list. */
export function renderItem(member: Member, { list, project, title }: ItemHeading, content: Child): Answer {
  const header = (
    <div>
      <Details items={[<a href={pathTo(member, LISTS[list])}>{list}</a>, project]} />
      <h1>{title}</h1>
    </div>
  );
  return render(member, { title, section: "Activity", header }, content);
}

export async function readProjectNames(member: Member): Promise<Map<string, string>> {
  const projects = await listProjects(member);
  return new Map(projects.map(({ id, name }) => [id, oneLine(name)]));
}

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
