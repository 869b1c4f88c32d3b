import type { FC } from "hono/jsx";
import { unlessDefect } from "../../../../core/failure.ts";
import { dayOf } from "../../../../core/limits.ts";
import type { StoredFix } from "../../../../core/memory/stored-fixes.ts";
import type { ProjectRef } from "../../../../core/projects/project.ts";
import { listErrors } from "../../../../db/errors/list.ts";
import { detailsOf, Headline, type ShownError, withProjects } from "../errors/rows.tsx";
import { type Member, may } from "../member.tsx";
import { Card, Details, Empty } from "../parts/blocks.tsx";
import { Action } from "../parts/forms.tsx";
import { oneLine } from "../parts/one-line.ts";
import { counted, State } from "../parts/text.tsx";
import { errorPath, pathTo } from "../paths.ts";

const ROWS = 5;
const CHARS = { fix: 240, label: 80 };

/** From memory itself, so that a verdict names the very fix that was shown. */
type ShownFix = Pick<StoredFix, "text" | "at">;
type Returning = ShownError & { fix: ShownFix | undefined };

/** Of those seen in the last `days`: first the errors whose fix is in doubt, then those that recur with no good one. */
export async function comingBack(member: Member, projects: ProjectRef[], days: number): Promise<Returning[]> {
  const lists = await Promise.all([
    listErrors(member.journal, { state: "unproven", limit: ROWS }),
    listErrors(member.journal, { isRecurring: true, limit: ROWS }),
  ]);
  const recent = lists.flat().filter(({ lastSeenAt }) => dayOf(lastSeenAt) > dayOf(Date.now()) - days);
  const errors = withProjects(recent, projects).slice(0, ROWS);
  return Promise.all(errors.map(async (error) => ({ ...error, fix: await fixOf(member, error) })));
}

async function fixOf({ tenant }: Member, { projectId, signature, fixAt }: ShownError): Promise<ShownFix | undefined> {
  if (fixAt === null) return undefined;
  return tenant.memory(projectId, (memory) => memory.storedFix(signature)).catch(unlessDefect);
}

export const ComingBack: FC<{ member: Member; errors: Returning[] }> = ({ member, errors }) => (
  <Card title="Still coming back" id="coming-back">
    {errors.length === 0 ? (
      <Empty title="Nothing is coming back">An error shows here if it returns after a fix, or recurs with none.</Empty>
    ) : (
      <ul class="rows">
        {errors.map((error) => (
          <li>
            <div>
              <div class="subject">
                <Headline member={member} error={error} />
              </div>
              <Details items={[<State state={error.state} />, counted(error.seenCount, "time"), ...detailsOf(error)]} />
              {error.fix && <p class="clamp its-fix">Fix: {oneLine(error.fix.text, CHARS.fix)}</p>}
            </div>
            {error.fix && may(member, "write") && <Verdict member={member} error={error} fix={error.fix} />}
          </li>
        ))}
      </ul>
    )}
  </Card>
);

const Verdict: FC<{ member: Member; error: ShownError; fix: ShownFix }> = ({ member, error, fix }) => {
  const action = pathTo(member, `${errorPath(error.projectId, error.signature)}/verdict`);
  const send = { fix: String(fix.at), next: pathTo(member) };
  const about = oneLine(error.headline, CHARS.label);
  return (
    <div class="end">
      <small>{error.state === "anti_pattern" ? "Did it hold after all?" : "Did the fix hold?"}</small>
      <Action c={member.c} action={action} send={{ held: "yes", ...send }} label={`Yes, the fix held: ${about}`}>
        Yes
      </Action>
      {error.state !== "anti_pattern" && (
        <Action
          c={member.c}
          action={action}
          send={{ held: "no", ...send }}
          label={`No, the fix did not hold: ${about}`}
        >
          No
        </Action>
      )}
    </div>
  );
};
