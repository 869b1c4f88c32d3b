import { printable } from "../../../../core/text/printable.ts";
import { logPath, pathTo } from "../../../http/paths.ts";
import { listFeedback } from "../../../services/journal/history.ts";
import { asMember } from "../member.tsx";
import { Card, Empty, Row } from "../parts/blocks.tsx";
import { oneLine, Time } from "../parts/text.tsx";
import { loadPage, OutcomeBadge, readProjectNames, renderList } from "./shared.tsx";

const HEADLINE_CHARS = 70;

export const feedback = asMember("read", async (member) => {
  const [{ items, pager }, projects] = await Promise.all([
    loadPage(member, "/feedback", listFeedback),
    readProjectNames(member),
  ]);
  return renderList(
    member,
    "Tool feedback",
    <>
      <Card>
        {items.length === 0 ? (
          <Empty title="No feedback">
            When an agent reports an outcome, it can say what would have made the answer more useful.
          </Empty>
        ) : (
          <ul class="rows">
            {items.map(({ id, at, text, headline, projectId, author, outcome }) => (
              <Row
                details={[
                  <Time at={at} />,
                  projects.get(projectId),
                  oneLine(author),
                  <a href={pathTo(member, logPath(id))}>{oneLine(headline ?? "", HEADLINE_CHARS) || "Its log"}</a>,
                ]}
                end={<OutcomeBadge outcome={outcome} />}
              >
                <p class="prose">{printable(text)}</p>
              </Row>
            ))}
          </ul>
        )}
      </Card>
      {pager}
    </>,
  );
});
