import { logPath, pathTo } from "../../../http/paths.ts";
import { listLogs } from "../../../services/journal/history.ts";
import { asMember } from "../member.tsx";
import { Card, Empty, Row } from "../parts/blocks.tsx";
import { formatCount, oneLine, Time } from "../parts/text.tsx";
import { ANSWERED_BY, loadPage, OutcomeBadge, readProjectNames, renderList } from "./shared.tsx";

export const logs = asMember("read", async (member) => {
  const [{ items, pager }, projects] = await Promise.all([
    loadPage(member, "/logs", listLogs),
    readProjectNames(member),
  ]);
  return renderList(
    member,
    "Debug logs",
    <>
      <Card>
        {items.length === 0 ? (
          <Empty title="No debug logs">
            Each <code>debug_error</code> call leaves one, with the files that it read and how it turned out.
          </Empty>
        ) : (
          <ul class="rows">
            {items.map(({ id, at, headline, projectId, author, engine, filesRead, outcome }) => (
              <Row
                details={[
                  <Time at={at} />,
                  projects.get(projectId),
                  oneLine(author),
                  ANSWERED_BY[engine],
                  filesRead.length > 0 && `${formatCount(filesRead.length, "file")} read`,
                ]}
                end={<OutcomeBadge outcome={outcome} />}
              >
                <a class="clamp" href={pathTo(member, logPath(id))}>
                  {oneLine(headline) || "An error"}
                </a>
              </Row>
            ))}
          </ul>
        )}
      </Card>
      {pager}
    </>,
  );
});
