import type { FC } from "hono/jsx";
import { errorPath, pathTo } from "../../../http/paths.ts";
import type { ReturningError } from "../../../services/search/errors.ts";
import { Headline, listDetails, type ShownError } from "../errors/rows.tsx";
import { type Member, may } from "../member.tsx";
import { Card, Details, Empty } from "../parts/blocks.tsx";
import { Action } from "../parts/forms.tsx";
import { formatCount, oneLine, State } from "../parts/text.tsx";

const CHARS = { fix: 240, label: 80 };

type ShownFix = NonNullable<ReturningError["fix"]>;

export const ComingBack: FC<{ member: Member; errors: (ShownError & ReturningError)[] }> = ({ member, errors }) => (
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
              <Details
                items={[<State state={error.state} />, formatCount(error.seenCount, "time"), ...listDetails(error)]}
              />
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
