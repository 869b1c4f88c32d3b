import type { Child, FC } from "hono/jsx";
import { type Member, may } from "../member.tsx";
import { Card } from "../parts/blocks.tsx";
import { counted, Verbatim } from "../parts/text.tsx";
import { pathTo } from "../paths.ts";
import { LocalSteps, RemoteSteps } from "./clients.tsx";
import { type Progress, progressOf } from "./progress.ts";

const NAMES_SHOWN = 3;

interface Step {
  title: string;
  /** What shows that it is done. */
  proof: string | false;
  how: Child;
}

/** The steps that this member's role allows, each ticked once it has happened. */
export const Connect: FC<{ member: Member }> = async ({ member }) => {
  const progress = await progressOf(member);
  const steps = [
    connectStep(member, progress),
    ...(may(member, "write") ? agentSteps(member, progress) : []),
    ...(member.place.kind === "team" && may(member, "manage") ? [inviteStep(member, progress)] : []),
  ];
  const next = steps.find(({ proof }) => !proof);
  // A key alone ticks the first, so its steps stay in view until an agent has done something.
  const isOpen = (step: Step): boolean => step === next || (step === steps[0] && !progress.hasError);
  return (
    <Card
      title="Get started"
      aside={<small>{`${steps.filter(({ proof }) => proof).length} of ${steps.length} done`}</small>}
    >
      <ol class="steps">
        {steps.map((step) => (
          <li class={step.proof ? "ticked" : undefined}>
            <details open={isOpen(step)}>
              <summary>
                <b>{step.title}</b> {step.proof && <small>Done: {step.proof}</small>}
              </summary>
              <div class="how">{step.how}</div>
            </details>
          </li>
        ))}
      </ol>
    </Card>
  );
};

function connectStep(member: Member, { connected }: Progress): Step {
  const more = connected.length > NAMES_SHOWN ? ` and ${connected.length - NAMES_SHOWN} more` : "";
  return {
    title: "Connect an agent",
    proof: connected.length > 0 && connected.slice(0, NAMES_SHOWN).join(", ") + more,
    how: (
      <>
        <LocalSteps member={member} />
        <RemoteSteps member={member} />
      </>
    ),
  };
}

function agentSteps(member: Member, { relaysOnline, hasHadRelay, hasError, hasFix }: Progress): Step[] {
  return [
    {
      title: "Let it read your code",
      proof: relaysOnline > 0 ? `${counted(relaysOnline, "relay")} online` : hasHadRelay && "a relay has connected",
      how: (
        <>
          <p>
            An agent that <code>dejabug setup</code> connected starts <a href={pathTo(member, "/relays")}>a relay</a> by
            itself. For any other, run the commands of step 1, and keep this running in your project:
          </p>
          <Verbatim text="dejabug relay" />
        </>
      ),
    },
    {
      title: "Debug a first error",
      proof: hasError && "an error is in memory",
      how: (
        <p>
          When a command fails, tell your agent: “Debug this with Dejabug.” With no bug at hand,{" "}
          <code>dejabug try</code> makes a small repository that has one.
        </p>
      ),
    },
    {
      title: "Remember its fix",
      proof: hasFix && "a fix is in memory",
      how: (
        <p>
          After its edit, have the agent call <code>debug_verify</code>, or <code>report_outcome</code> where no relay
          may run the command. Whoever meets that error next gets the fix.
        </p>
      ),
    },
  ];
}

function inviteStep(member: Member, { hasTeammate }: Progress): Step {
  return {
    title: "Invite a teammate",
    proof: hasTeammate && "somebody is invited or has joined",
    how: (
      <p>
        <a href={pathTo(member, "/settings/members#invite")}>Make an invitation</a>, and send them its link.
      </p>
    ),
  };
}
