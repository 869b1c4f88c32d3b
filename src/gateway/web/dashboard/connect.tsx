import type { Child, FC, PropsWithChildren } from "hono/jsx";
import { isLoopback } from "../../../core/loopback.ts";
import { buildInstallCommand } from "../../../core/protocol/versions.ts";
import { getGatewayOrigin } from "../../http/addresses.ts";
import { pathTo } from "../../http/paths.ts";
import { type Progress, readProgress } from "../../services/accounts/onboarding.ts";
import { workspaceLabel } from "../pages/layout.tsx";
import { Card, Verbatim } from "./components.tsx";
import { formatCount, oneLine } from "./format.ts";
import { type Member, may } from "./member.tsx";
import { render } from "./shell.tsx";

const NAMES_SHOWN = 3;

interface Step {
  title: string;
  /** What shows that it is done. */
  evidence: string | false;
  how: Child;
}

export function showConnect(member: Member): Response | Promise<Response> {
  return render(member, { title: "Connect", section: "Overview" }, <Connect member={member} />);
}

/** A viewer's agent only reads, which leaves nothing to tick. */
export const Connect: FC<{ member: Member }> = async ({ member }) =>
  may(member, "write") ? (
    <Steps steps={listSteps(member, await readProgress(member))} opensNext />
  ) : (
    <Card title="Connect an agent">
      <div>
        <div class="how">
          <p>As a viewer, your agent can look up this team's errors and fixes, and stores none.</p>
          <LocalSteps member={member} />
          <RemoteSteps member={member} />
        </div>
      </div>
    </Card>
  );

/** For the top of a page that has other things to show. Nothing once every step is done. */
export async function renderUnfinishedSteps(member: Member): Promise<Child> {
  const steps = may(member, "write") ? listSteps(member, await readProgress(member)) : [];
  return steps.some(({ evidence }) => !evidence) && <Steps steps={steps} opensNext={false} />;
}

/** The steps that this member's role allows, each ticked once it has happened. */
function listSteps(member: Member, progress: Progress): Step[] {
  const invites = member.workspace.kind === "team" && may(member, "manage");
  return [
    connectStep(member, progress),
    ...agentSteps(member, progress),
    ...(invites ? [inviteStep(member, progress)] : []),
  ];
}

const Steps: FC<{ steps: Step[]; opensNext: boolean }> = ({ steps, opensNext }) => {
  const next = steps.find(({ evidence }) => !evidence);
  const done = steps.filter(({ evidence }) => evidence).length;
  return (
    <Card title="Get started" aside={<small>{`${done} of ${steps.length} done`}</small>}>
      <ol class="steps">
        {steps.map((step) => (
          <li class={step.evidence ? "ticked" : undefined}>
            <details open={opensNext && step === next}>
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

function connectStep(member: Member, { clientNames, hasHadAgent }: Progress): Step {
  const connected = [...new Set(clientNames.map((name) => oneLine(name, 60)))];
  const more = connected.length > NAMES_SHOWN ? ` and ${connected.length - NAMES_SHOWN} more` : "";
  return {
    title: "Connect an agent",
    evidence:
      connected.length > 0 ? connected.slice(0, NAMES_SHOWN).join(", ") + more : hasHadAgent && "an agent has called",
    how: [<LocalSteps member={member} />, <RemoteSteps member={member} />],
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
        <>
          <p>
            When a command fails, tell your agent: “Debug this with Dejabug.” With no bug at hand, make a small
            repository that has one:
          </p>
          <Verbatim
            text={[
              "cd ~",
              "dejabug try --lang js",
              "cd dejabug-first-bug",
              ...listBindingCommands(member),
              'dejabug allow "node main.mjs"',
            ].join("\n")}
          />
          <p>
            Start your agent in that folder, and say: “node main.mjs fails. Use Dejabug to find the cause, fix it and
            verify the fix.”
          </p>
        </>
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

function listBindingCommands({ workspace }: Member): string[] {
  return workspace.kind === "team" ? [`dejabug workspace use ${workspace.name}`] : [];
}

const LocalSteps: FC<{ member: Member }> = ({ member }) => {
  const origin = getGatewayOrigin(member.c);
  const commands = [
    buildInstallCommand(origin),
    "cd your-project",
    `dejabug setup ${origin}`,
    ...listBindingCommands(member),
  ];
  return (
    <>
      <p>
        For Claude Code, Claude Desktop, Cursor, VS Code, Codex, Gemini CLI, Windsurf, Zed and Cline, run these and then
        restart the client:
      </p>
      <Verbatim text={commands.join("\n")} />
      {member.workspace.kind === "team" && (
        <p class="quiet">Run the last in each of the team's checkouts. Until then, a checkout is private.</p>
      )}
      <p>In that project, tell your agent: “Call Dejabug's debug_patterns.”</p>
    </>
  );
};

/** For a client that is given the gateway's address, and signs in by itself. */
const RemoteSteps: FC<{ member: Member }> = ({ member }) => {
  const url = new URL("/mcp", getGatewayOrigin(member.c));
  const { href } = url;
  const unreachable = (url.protocol !== "https:" || isLoopback(url.hostname)) && (
    <p class="quiet">It calls from the internet, so this gateway first needs a public https address.</p>
  );
  return (
    <>
      <p>
        Or add the address to a client, with nothing to install. When it has you sign in, pick{" "}
        <b>{workspaceLabel(member.workspace)}</b>.
      </p>
      <Verbatim text={href} />
      <div class="clients">
        <Client name="Claude on the web or desktop">
          <p>In its settings, open Connectors, add a custom connector with the address, and sign in.</p>
          {unreachable}
        </Client>
        <Client name="ChatGPT">
          <p>In its settings, turn on developer mode, create an app with the address and OAuth, and sign in.</p>
          {unreachable}
        </Client>
        <Client name="Claude Code">
          <Verbatim text={`claude mcp add --scope user --transport http dejabug ${href}\nclaude mcp login dejabug`} />
        </Client>
        <Client name="Codex">
          <Verbatim text={`codex mcp add dejabug --url ${href}`} />
          <p>
            Mention Dejabug in <code>AGENTS.md</code>, or its model will not look for the tools.
          </p>
        </Client>
        <Client name="Cursor, VS Code and Gemini CLI">
          <p>Add an HTTP MCP server with the address, and sign in.</p>
        </Client>
        <Client name="CI, or a client with no browser">
          <p>
            <a href={pathTo(member, "/settings/keys")}>Create a key</a>, and send it as a header:
          </p>
          <Verbatim text="Authorization: Bearer KEY" />
        </Client>
      </div>
    </>
  );
};

const Client: FC<PropsWithChildren<{ name: string }>> = ({ name, children }) => (
  <details name="client">
    <summary>{name}</summary>
    <div class="how">{children}</div>
  </details>
);
