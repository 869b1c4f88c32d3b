import type { FC } from "hono/jsx";
import type { OnlineRelay } from "../../../../../durable-objects/hub/connections.ts";
import { type Deed, HISTORY } from "../../../../core/protocol/history.ts";
import type { OutputOf } from "../../../../core/protocol/operations.ts";
import type { GrantList } from "../../../../core/protocol/setup.ts";
import type { Member } from "../member.tsx";
import { Card, Facts } from "../parts/blocks.tsx";
import { Action } from "../parts/forms.tsx";
import { oneLine } from "../parts/one-line.ts";
import { Badge, figure, Time } from "../parts/text.tsx";
import { pathTo } from "../paths.ts";

/** What a relay said of itself, or why it said nothing. */
export type Told = OutputOf<"describe_relay"> | string;

const KINDS: Record<OnlineRelay["kind"], { what: string; command: string }> = {
  relay: { what: "Relay", command: "dejabug relay" },
  bridge: { what: "A local agent's", command: "dejabug mcp" },
  server: { what: "Dev server", command: "dejabug serve" },
};
const OPEN_LINES = 8;
const GRANTS_SHOWN = 20;

export const Relay: FC<{ member: Member; relay: OnlineRelay; told: Told }> = ({ member, relay, told }) => {
  const { id, kind, root, machine, project, version, connectedAt } = relay;
  const folder = oneLine(root);
  const facts = {
    Kind: (
      <>
        {KINDS[kind].what} <code class="quiet">{KINDS[kind].command}</code>
      </>
    ),
    Machine: machine && oneLine(machine),
    Folder: <code>{folder}</code>,
    Version: oneLine(version),
    Connected: <Time at={connectedAt} />,
    May: typeof told !== "string" && <Grants {...told.grants} />,
  };
  const action = pathTo(member, "/relays/disconnect");
  const button = (
    <Action c={member.c} action={action} send={{ id }} label={`Disconnect the ${kind} in ${folder}`} look="danger">
      Disconnect
    </Action>
  );
  return (
    <Card title={oneLine(project.name) || project.id} aside={button}>
      <div class="relay">
        <Facts facts={facts} />
        {typeof told === "string" ? (
          <p class="quiet">{told}, so its grants and what was done through it are not shown.</p>
        ) : (
          <History deeds={told.history} />
        )}
      </div>
    </Card>
  );
};

const Grants: FC<GrantList> = ({ run, all, origins }) => {
  const granted = [
    ...(all ? [] : run.map((text) => ({ verb: "Run", text }))),
    ...origins.map((text) => ({ verb: "Open", text })),
  ];
  return (
    <>
      <p>Read the folder</p>
      {all && <Badge tone="warn">Run any command, as you</Badge>}
      {granted.slice(0, GRANTS_SHOWN).map(({ verb, text }) => (
        <p>
          {verb} <code>{oneLine(text)}</code>
        </p>
      ))}
      {granted.length > GRANTS_SHOWN && <p class="quiet">and {figure(granted.length - GRANTS_SHOWN)} more</p>}
    </>
  );
};

const History: FC<{ deeds: Deed[] }> = ({ deeds }) => (
  <div>
    <h3>Done through it</h3>
    {deeds.length === 0 ? <p class="quiet">Nothing yet.</p> : <Deeds deeds={deeds.slice(0, OPEN_LINES)} />}
    {deeds.length > OPEN_LINES && (
      <details>
        <summary class="quiet">{deeds.length - OPEN_LINES} earlier</summary>
        <Deeds deeds={deeds.slice(OPEN_LINES)} />
      </details>
    )}
  </div>
);

const Deeds: FC<{ deeds: Deed[] }> = ({ deeds }) => (
  <ol class="deeds">
    {deeds.map(({ line, agoMs, times }) => (
      <li>
        <small>
          <Time at={Date.now() - agoMs} />
        </small>
        <span>
          <code>{oneLine(line, HISTORY.chars)}</code> {times > 1 && <Badge>{figure(times)} times</Badge>}
        </span>
      </li>
    ))}
  </ol>
);
