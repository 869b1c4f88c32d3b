import type { FC } from "hono/jsx";
import { newId } from "../../../core/ids.ts";
import { CLI_CLIENT_ID, type Client, isDocumentId } from "../../../core/oauth/client.ts";
import { ACCOUNT_SCOPE, PRIVATE, type Scope } from "../../../core/principal.ts";
import type { Place, User } from "../../../db/accounts.ts";
import type { NewGrant } from "../../../db/grants.ts";
import { Form, Problem } from "./layout.tsx";
import { field, type PageContext } from "./visit.ts";

// The question that an authorization request and a device's request both put to the user.

interface Question {
  user: User;
  places: Place[];
  client: Client;
  scopes: Scope[];
  resource: string;
}

export const SCOPE_DESCRIPTIONS: Record<Scope, [title: string, detail: string]> = {
  "memory:read": ["Read memory", "Look up the workspace's errors and their fixes."],
  "memory:write": ["Write memory", "Record errors, and what fixed them, under your name."],
  relay: ["Use your relay", "Read files on your machine, and do what else your running relay allows."],
  account: ["Manage your account", "Your teams, their members, your keys and your connected clients."],
};

export const isAllowed = (c: PageContext): boolean => field(c, "decision") === "allow";

/** The grant that the user's answer describes, or what is wrong with the answer. */
export function grantFrom(c: PageContext, question: Question): NewGrant | string {
  const { user, places, client, resource } = question;
  const ticked = c.var.form.getAll("scope");
  const scopes = question.scopes.filter((scope) => isLogin(question) || ticked.includes(scope));
  const place = places.find(({ name }) => name === (isLogin(question) ? PRIVATE : field(c, "workspace")));
  if (!place) return "Choose one of your workspaces.";
  if (scopes.length === 0) return "Allow at least one thing, or deny the request.";
  return { id: newId("grt"), user, workspaceId: place.id, client, scopes, resource };
}

/** A name is whatever the client says it is, so the user is told what stands behind it. */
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

export const ConsentForm: FC<{ c: PageContext; question: Question; problem: string | undefined }> = ({
  c,
  question,
  problem,
}) => {
  const { places, scopes } = question;
  const isChoice = !isLogin(question);
  return (
    <Form c={c}>
      <Problem text={problem} />
      {isChoice && (
        <fieldset>
          <legend>Workspace</legend>
          {places.map((place, at) => (
            <label class="choice">
              <input type="radio" name="workspace" value={place.name} checked={at === 0} required />
              <span>
                {place.kind === "private" ? "Private" : place.name}
                <small>{describeWorkspace(place)}</small>
              </span>
            </label>
          ))}
        </fieldset>
      )}
      <fieldset>
        <legend>{isChoice ? "Let it" : "In all your workspaces, it can"}</legend>
        {scopes.map((scope) => (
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

/** `dejabug login` is for the whole account. It picks a workspace later, for each checkout. */
function isLogin({ scopes }: Question): boolean {
  return scopes.includes(ACCOUNT_SCOPE);
}

function describeWorkspace({ kind, role }: Place): string {
  if (kind === "private") return "Only you see what is recorded here.";
  return role === "viewer"
    ? "You are a viewer of this team, so it can only read."
    : "Shared with everyone in this team.";
}
