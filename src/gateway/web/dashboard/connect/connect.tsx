import { Hono } from "hono";
import type { Child, FC } from "hono/jsx";
import { pathTo } from "../../../http/paths.ts";
import { type Progress, readProgress } from "../../../services/accounts/onboarding.ts";
import type { PageEnv } from "../../pages/session.ts";
import { asMember, type Member, may } from "../member.tsx";
import { Card } from "../parts/blocks.tsx";
import { formatCount, oneLine, Verbatim } from "../parts/text.tsx";
import { render } from "../shell.tsx";
import { LocalSteps, RemoteSteps } from "./clients.tsx";

const NAMES_SHOWN = 3;

interface Step {
  title: string;
  /** What shows that it is done. */
  evidence: string | false;
  how: Child;
}

/** The steps that this member's role allows, each ticked once it has happened. */
export const Connect: FC<{ member: Member }> = async ({ member }) => {
  const progress = await readProgress(member);
  const steps = [
    connectStep(member, progress),
    ...(may(member, "write") ? agentSteps(member, progress) : []),
    ...(member.workspace.kind === "team" && may(member, "manage") ? [inviteStep(member, progress)] : []),
  ];
  const next = steps.find(({ evidence }) => !evidence);
  // A key alone ticks the first, so its steps stay in view until an agent has done something.
  const isOpen = (step: Step): boolean => step === next || (step === steps[0] && !progress.hasError);
  return (
    <Card
      title="Get started"
      aside={<small>{`${steps.filter(({ evidence }) => evidence).length} of ${steps.length} done`}</small>}
    >
      <ol class="steps">
        {steps.map((step) => (
          <li class={step.evidence ? "ticked" : undefined}>
            <details open={isOpen(step)}>
              <summary>
                <b>{step.title}</b> {step.evidence && <small>Done: {step.evidence}</small>}
              </summary>
              <div class="how">{step.how}</div>
            </details>
          </li>
        ))}
      </ol>
    </Card>
  );
};

function connectStep(member: Member, { clientNames, keyNames }: Progress): Step {
  const keys = keyNames.map((name) => (name ? `the key “${oneLine(name, 60)}”` : "a key"));
  const connected = [...new Set([...clientNames.map((name) => oneLine(name, 60)), ...keys])];
  const more = connected.length > NAMES_SHOWN ? ` and ${connected.length - NAMES_SHOWN} more` : "";
  return {
    title: "Connect an agent",
    evidence: connected.length > 0 && connected.slice(0, NAMES_SHOWN).join(", ") + more,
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
      evidence:
        relaysOnline > 0 ? `${formatCount(relaysOnline, "relay")} online` : hasHadRelay && "a relay has connected",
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
      evidence: hasError && "an error is in memory",
      how: (
        <p>
          When a command fails, tell your agent: “Debug this with Dejabug.” With no bug at hand,{" "}
          <code>dejabug try</code> makes a small repository that has one.
        </p>
      ),
    },
    {
      title: "Remember its fix",
      evidence: hasFix && "a fix is in memory",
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
    evidence: hasTeammate && "somebody is invited or has joined",
    how: (
      <p>
        <a href={pathTo(member, "/settings/members#invite")}>Make an invitation</a>, and send them its link.
      </p>
    ),
  };
}

export const connectPages = new Hono<PageEnv>();

connectPages.get(
  "/connect",
  asMember("read", (member) => render(member, { title: "Connect", section: "Overview" }, <Connect member={member} />)),
);
