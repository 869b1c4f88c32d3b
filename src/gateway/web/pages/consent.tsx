import type { Child, FC } from "hono/jsx";
import { CLI_CLIENT_ID, type Client, isDocumentId } from "../../../core/oauth/client.ts";
import type { Scope, User, UserWorkspace } from "../../../core/principal.ts";
import { listWorkspaces } from "../../services/accounts/teams.ts";
import { buildGrant, type ConsentRequest, isLogin, type NewGrant } from "../../services/oauth/authorization.ts";
import { Form, Problem, showPage, workspaceLabel } from "./layout.tsx";
import { type PageContext, readField } from "./session.ts";

export const SCOPE_DESCRIPTIONS: Record<Scope, [title: string, detail: string]> = {
  "memory:read": ["Read memory", "Look up the workspace's errors and their fixes."],
  "memory:write": ["Write memory", "Record errors, and what fixed them, under your name."],
  relay: ["Use your relay", "Read files on your machine, and do what else your running relay allows."],
  account: ["Manage your account", "Your teams, their members, your keys and your connected clients."],
};

/**
 * The consent page of an authorization request or a device's request. Once the user has answered, it calls `finish`
 * with the grant, or with undefined if they denied it.
 */
export async function askForConsent(
  c: PageContext,
  user: User,
  request: ConsentRequest,
  { title, intro }: { title: string; intro: Child },
  finish: (grant: NewGrant | undefined) => Promise<Response>,
): Promise<Response> {
  const workspaces = await listWorkspaces({ env: c.env, user });
  let problem: string | undefined;
  if (c.req.method === "POST") {
    if (readField(c, "decision") !== "allow") return finish(undefined);
    const chosen = { workspace: readField(c, "workspace"), scopes: c.var.form.getAll("scope") };
    const grant = buildGrant(request, user, workspaces, chosen);
    if (typeof grant !== "string") return finish(grant);
    c.status(400);
    problem = grant;
  }
  return showPage(c, title, [intro, <ConsentForm c={c} request={request} workspaces={workspaces} problem={problem} />]);
}

/** A name is whatever the client says it is, so the user is told whether anything backs it up. */
export const ClientOrigin: FC<{ client: Client }> = ({ client: { id } }) => {
  if (id === CLI_CLIENT_ID) return null;
  return isDocumentId(id) ? (
    <p>
      It is published by <strong>{new URL(id).host}</strong>.
    </p>
  ) : (
    <p>It chose its own name, and nobody has checked that.</p>
  );
};

const ConsentForm: FC<{
  c: PageContext;
  request: ConsentRequest;
  workspaces: UserWorkspace[];
  problem: string | undefined;
}> = ({ c, request, workspaces, problem }) => {
  const isChoice = !isLogin(request);
  return (
    <Form c={c}>
      <Problem text={problem} />
      {isChoice && (
        <fieldset>
          <legend>Workspace</legend>
          {workspaces.map((workspace, at) => (
            <label class="choice">
              <input type="radio" name="workspace" value={workspace.name} checked={at === 0} required />
              <span>
                {workspaceLabel(workspace)}
                <small>{describeWorkspace(workspace)}</small>
              </span>
            </label>
          ))}
        </fieldset>
      )}
      <fieldset>
        <legend>{isChoice ? "Let it" : "In all your workspaces, it can"}</legend>
        {request.scopes.map((scope) => (
          <label class="choice">
            <input type="checkbox" name="scope" value={scope} checked disabled={!isChoice} />
            <span>
              {SCOPE_DESCRIPTIONS[scope][0]}
              <small>{SCOPE_DESCRIPTIONS[scope][1]}</small>
            </span>
          </label>
        ))}
      </fieldset>
      <div class="buttons">
        <button type="submit" name="decision" value="allow" class="primary">
          Allow
        </button>
        <button type="submit" name="decision" value="deny" formnovalidate>
          Deny
        </button>
      </div>
    </Form>
  );
};

function describeWorkspace({ kind, role }: UserWorkspace): string {
  if (kind === "private") return "Only you see what is recorded here.";
  return role === "viewer"
    ? "You are a viewer of this team, so it can only read."
    : "Shared with everyone in this team.";
}
