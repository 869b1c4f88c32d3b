import type { Child, FC } from "hono/jsx";
import * as z from "zod";
import { type GrantList, HISTORY, type RelayLogLine } from "../../../core/protocol/setup.ts";
import { pathTo } from "../../http/paths.ts";
import { disconnectRelay, type ListedRelay, listRelays, MAX_RELAYS_ASKED } from "../../services/relays/relays.ts";
import { parseForm } from "../pages/session.ts";
import { Action, Badge, Card, Empty, Facts, Time } from "./components.tsx";
import { formatNumber, oneLine } from "./format.ts";
import { type Member, may } from "./member.tsx";
import { redirectWithNotice, render } from "./shell.tsx";

const KINDS: Record<ListedRelay["kind"], { what: string; command: string }> = {
  relay: { what: "Relay", command: "dejabug relay" },
  bridge: { what: "A local agent's", command: "dejabug mcp" },
  server: { what: "Dev server", command: "dejabug serve" },
};
const OPEN_LINES = 8;
const GRANTS_SHOWN = 20;

const RelayForm = z.object({ id: z.string().max(200) });

export async function showRelays(member: Member): Promise<Response> {
  const relays = await listRelays(member);
  const content = (
    <>
      <p class="quiet">A relay lets your agents read and debug a folder. Only you can see or use yours.</p>
      {relays.length === 0 && <Card>{explainEmpty(member)}</Card>}
      {relays.map((relay) => (
        <Relay member={member} relay={relay} />
      ))}
    </>
  );
  return render(member, { title: "Relays", section: "Relays" }, content);
}

export async function disconnectOwnRelay(member: Member): Promise<Response> {
  await disconnectRelay(member, parseForm(RelayForm, member.c).id);
  const notice = "The relay is disconnected, until you start it again.";
  return redirectWithNotice(member.c, pathTo(member, "/relays"), notice);
}

function explainEmpty(member: Member): Child {
  if (!may(member, "write")) return <Empty title="A viewer runs no relay">Ask an admin for the member role.</Empty>;
  return (
    <Empty title="None of your relays is online here">
      An agent on your machine starts its own. For one on the web, run <code>dejabug relay</code> in your project.{" "}
      <a href={pathTo(member, "/connect")}>See the steps</a>.
    </Empty>
  );
}

const Relay: FC<{ member: Member; relay: ListedRelay }> = ({ member, relay }) => {
  const { id, kind, root, machine, project, version, connectedAt, description } = relay;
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
    May: description?.ok && <Grants {...description.value.grants} />,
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
        {description?.ok ? (
          <History entries={description.value.history} />
        ) : (
          <p class="quiet">{explainSilence(relay)}, so its grants and what was done through it are not shown.</p>
        )}
      </div>
    </Card>
  );
};

function explainSilence({ wasAsked, description }: ListedRelay): string {
  if (!wasAsked) return `Only the newest ${MAX_RELAYS_ASKED} relays are asked`;
  return description ? "It declined to answer" : "It did not answer in time";
}

const Grants: FC<GrantList> = ({ run, all, origins }) => {
  const commands = all ? [] : run.map((text) => ({ verb: "Run", text }));
  const granted = [...commands, ...origins.map((text) => ({ verb: "Open", text }))];
  return (
    <>
      <p>Read the folder</p>
      {all && <Badge tone="warn">Run any command, as you</Badge>}
      {granted.slice(0, GRANTS_SHOWN).map(({ verb, text }) => (
        <p>
          {verb} <code>{oneLine(text)}</code>
        </p>
      ))}
      {granted.length > GRANTS_SHOWN && <p class="quiet">and {formatNumber(granted.length - GRANTS_SHOWN)} more</p>}
    </>
  );
};

const History: FC<{ entries: RelayLogLine[] }> = ({ entries }) => (
  <div>
    <h3>Done through it</h3>
    {entries.length === 0 ? <p class="quiet">Nothing yet.</p> : <Entries entries={entries.slice(0, OPEN_LINES)} />}
    {entries.length > OPEN_LINES && (
      <details>
        <summary class="quiet">{entries.length - OPEN_LINES} earlier</summary>
        <Entries entries={entries.slice(OPEN_LINES)} />
      </details>
    )}
  </div>
);

const Entries: FC<{ entries: RelayLogLine[] }> = ({ entries }) => (
  <ol class="deeds">
    {entries.map(({ line, agoMs, times }) => (
      <li>
        <small>
          <Time at={Date.now() - agoMs} />
        </small>
        <span>
          <code>{oneLine(line, HISTORY.chars)}</code> {times > 1 && <Badge>{formatNumber(times)} times</Badge>}
        </span>
      </li>
    ))}
  </ol>
);
