import { Hono } from "hono";
import { pathTo } from "../../../http/paths.ts";
import { readOverview, surveyProjects } from "../../../services/search/errors.ts";
import type { PageEnv } from "../../pages/session.ts";
import { Connect } from "../connect/connect.tsx";
import { ErrorRows, Incomplete, withProjects } from "../errors/rows.tsx";
import { asMember } from "../member.tsx";
import { Card } from "../parts/blocks.tsx";
import { render } from "../shell.tsx";
import { ComingBack } from "./coming-back.tsx";
import { MemoryHits, OverTime, Usage } from "./figures.tsx";

const HEADING = { title: "Overview", section: "Overview" } as const;

export const overviewPages = new Hono<PageEnv>();

export const overview = asMember("read", async (member) => {
  const surveyed = await surveyProjects(member);
  const { projects, standings, isComplete } = surveyed;
  const { latest, days, returning } = await readOverview(member, projects);
  if (latest.length === 0 && isComplete) return render(member, HEADING, <Connect member={member} />);

  const comingBack = returning.flatMap((error) => withProjects([error], projects).map((row) => ({ ...error, ...row })));
  const header = (
    <div class="line apart">
      <h1>{HEADING.title}</h1>
      <a class="button" href={pathTo(member, "/connect")}>
        Connect a client
      </a>
    </div>
  );
  return render(
    member,
    { ...HEADING, header },
    <>
      <Incomplete survey={surveyed} />
      <div class="columns overview">
        <OverTime days={days} />
        <div class="stack">
          <MemoryHits days={days} />
          <Usage standings={standings} />
        </div>
      </div>
      <ComingBack member={member} errors={comingBack} />
      <Card title="Latest errors" aside={<a href={pathTo(member, "/errors")}>All errors</a>}>
        <ErrorRows member={member} errors={withProjects(latest, projects)} />
      </Card>
    </>,
  );
});

overviewPages.get("/", overview);
