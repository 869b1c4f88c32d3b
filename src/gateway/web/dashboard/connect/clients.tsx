import type { FC, PropsWithChildren } from "hono/jsx";
import { isLoopback } from "../../../../core/loopback.ts";
import { getGatewayOrigin } from "../../../http/addresses.ts";
import { pathTo } from "../../../http/paths.ts";
import { workspaceLabel } from "../../pages/layout.tsx";
import type { Member } from "../member.tsx";
import { Verbatim } from "../parts/text.tsx";

export const LocalSteps: FC<{ member: Member }> = ({ member: { c, workspace } }) => {
  const origin = getGatewayOrigin(c);
  const binding = workspace.kind === "team" ? [`dejabug workspace use ${workspace.name}`] : [];
  const commands = [`npm i -g ${origin}/dejabug.tgz`, "cd your-project", `dejabug setup ${origin}`, ...binding];
  return (
    <>
      <p>
        For Claude Code, Claude Desktop, Cursor, VS Code, Codex, Gemini CLI, Windsurf, Zed and Cline, run these and then
        restart the client:
      </p>
      <Verbatim text={commands.join("\n")} />
      {workspace.kind === "team" && (
        <p class="quiet">Run the last in each of the team's checkouts. Until then, a checkout is private.</p>
      )}
    </>
  );
};

/** For a client that is given the gateway's address, and signs in by itself. */
export const RemoteSteps: FC<{ member: Member }> = ({ member }) => {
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
