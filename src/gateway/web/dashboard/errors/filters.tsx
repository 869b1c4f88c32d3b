import type { FC } from "hono/jsx";
import { LANGUAGES, type Language } from "../../../../core/errors/language.ts";
import type { ProjectRef } from "../../../../core/projects/project.ts";
import { printable } from "../../../../core/text/printable.ts";
import { pathTo } from "../../../http/paths.ts";
import type { Member } from "../member.tsx";
import { Select } from "../parts/forms.tsx";
import { STATES } from "../parts/text.tsx";
import { type ErrorsQuery, ListedState, SEARCH_CHARS, SORTS } from "./query.ts";
import { formatProjectName } from "./rows.tsx";

type Option = [value: string, text: string];

/** Languages whose name is not their id with a capital letter. */
const SPELLINGS: Partial<Record<Language, string>> = {
  javascript: "JavaScript",
  typescript: "TypeScript",
  csharp: "C#",
  cpp: "C++",
  php: "PHP",
  powershell: "PowerShell",
  sql: "SQL",
  html: "HTML",
  css: "CSS",
};

const ALL: Option = ["", "All"];
const byText = (a: Option, b: Option): number => a[1].localeCompare(b[1], "en");

export const Filters: FC<{ member: Member; projects: ProjectRef[]; query: ErrorsQuery }> = ({
  member,
  projects,
  query,
}) => {
  const projectOptions = projects.map((project): Option => [project.id, formatProjectName(project)]);
  const states = ListedState.options.map((state): Option => [state, STATES[state].label]);
  const languages = LANGUAGES.map((id): Option => [id, SPELLINGS[id] ?? id.charAt(0).toUpperCase() + id.slice(1)]);
  return (
    <search>
      <form class="error-filters" action={pathTo(member, "/errors")}>
        <label class="field">
          <span>Search</span>
          <input
            type="search"
            name="q"
            value={printable(query.q ?? "")}
            maxlength={SEARCH_CHARS}
            placeholder="A few words, a file, a test or a trace"
          />
        </label>
        <Select label="Project" name="project" value={query.project} options={[ALL, ...projectOptions.sort(byText)]} />
        <Select label="State" name="state" value={query.state} options={[ALL, ...states]} />
        <Select label="Language" name="language" value={query.language} options={[ALL, ...languages.sort(byText)]} />
        <Select label="Sort" name="sort" value={query.sort} options={Object.entries(SORTS)} />
        <button type="submit" class="primary">
          Search
        </button>
      </form>
    </search>
  );
};
