import { Hono } from "hono";
import type { Child, FC } from "hono/jsx";
import {
  CLI_CLIENT_ID,
  type Client,
  clientLabel,
  isDocumentId,
  staysOnThisDevice,
} from "../../../core/oauth/client.ts";
import { OAUTH_PATHS } from "../../../core/oauth/paths.ts";
import type { Scope, User, UserWorkspace } from "../../../core/principal.ts";
import { shorten } from "../../../core/text/printable.ts";
import { listWorkspaces } from "../../services/accounts/teams.ts";
import {
  type AuthorizationRequest,
  answerDeviceCode,
  buildGrant,
  buildRedirectUrl,
  type ConsentRequest,
  findDeviceRequest,
  identifyRequester,
  isLogin,
  issueCode,
  type NewGrant,
  parseAuthorizationRequest,
  type Requester,
} from "../../services/oauth/authorization.ts";
import { OAuthError, Parameters } from "../../services/oauth/protocol.ts";
import { Field, Form, Problem, Submit, showPage, workspaceLabel } from "./layout.tsx";
import { askToSignIn, type PageContext, type PageEnv, preparePage, readField } from "./session.ts";

const UNKNOWN_CODE = "That code is wrong, has been answered, or has expired. Check it, or start again on the device.";

export const SCOPE_DESCRIPTIONS: Record<Scope, [title: string, detail: string]> = {
  "memory:read": ["Read memory", "Look up the workspace's errors and their fixes."],
  "memory:write": ["Write memory", "Record errors, and what fixed them, under your name."],
  relay: ["Use your relay", "Read files on your machine, and do what else your running relay allows."],
  account: ["Manage your account", "Your teams, their members, your keys and your connected clients."],
};

/** Where a user allows or denies a client, in a browser or for a device. */
export const consentPages = new Hono<PageEnv>();

// The request stays in the address from first to last, so nothing is stored for one that is never answered.
consentPages.on(["GET", "POST"], OAUTH_PATHS.authorize, preparePage, async (c) => {
  const parameters = new Parameters(new URL(c.req.url).searchParams);
  const requester = await identifyRequester(c, parameters);
  const { client, redirectUri } = requester;
  let request: AuthorizationRequest;
  try {
    request = parseAuthorizationRequest(c, parameters, client);
  } catch (error) {
    if (error instanceof OAuthError) return refuseRequest(c, requester, error);
    throw error;
  }

  const { user } = c.var;
  if (!user) return askToSignIn(c);
  const intro = (
    <div class="note">
      <ClientOrigin client={client} />
      <p>
        Access goes to {describeDestination(redirectUri)}
        <strong>{shortenUri(redirectUri)}</strong>. Allow it only if you started this yourself.
      </p>
    </div>
  );
  return askForConsent(c, user, request, { title: `Connect ${clientLabel(client)}?`, intro }, async (grant) => {
    const answer = grant
      ? { code: await issueCode(c.env, grant, request.codeChallenge, redirectUri) }
      : new OAuthError("access_denied", "The user denied the request.");
    return c.redirect(buildRedirectUrl(c, requester, answer), 303);
  });
});

consentPages.on(["GET", "POST"], "/device", preparePage, async (c) => {
  const { user } = c.var;
  if (!user) return askToSignIn(c);
  const typed = c.req.query("user_code");
  if (!typed) return askForCode(c);

  const request = await findDeviceRequest(c.env, user, typed);
  if (!request) return askForCode(c, UNKNOWN_CODE);
  const intro = (
    <>
      <p class="code">{request.userCode}</p>
      <div class="note">
        <p>
          <strong>{clientLabel(request.client)}</strong> is asking.
        </p>
        <ClientOrigin client={request.client} />
        <p>Allow it only if your own device shows this code now. If somebody sent you here, deny it.</p>
      </div>
    </>
  );
  return askForConsent(c, user, request, { title: "Connect a device?", intro }, async (grant) => {
    if (!(await answerDeviceCode(c.env, request.hash, grant))) return askForCode(c, UNKNOWN_CODE);
    return showPage(c, grant ? "The device is connected" : "The request is denied", <p>You can close this page.</p>);
  });
});

/**
 * The consent page of an authorization request or a device's request. Once the user has answered, it calls `finish`
 * with the grant, or with undefined if they denied it.
 */
async function askForConsent(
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
const ClientOrigin: FC<{ client: Client }> = ({ client: { id } }) => {
  if (id === CLI_CLIENT_ID) return null;
  if (!isDocumentId(id)) return <p>It chose its own name, and nobody has checked that.</p>;
  return (
    <p>
      It is published by <strong>{new URL(id).host}</strong>.
    </p>
  );
};

type ConsentFormProps = { c: PageContext; request: ConsentRequest; workspaces: UserWorkspace[]; problem?: string };

const ConsentForm: FC<ConsentFormProps> = ({ c, request, workspaces, problem }) => {
  const isChoice = !isLogin(request);
  const sent = problem ? c.var.form : undefined;
  // If their choice has gone, none is chosen for them.
  const chosen = sent ? sent.get("workspace") : workspaces[0]?.name;
  const ticked = sent && isChoice ? sent.getAll("scope") : request.scopes;
  return (
    <Form c={c}>
      <Problem text={problem} />
      {isChoice && (
        <fieldset>
          <legend>Workspace</legend>
          {workspaces.map((workspace) => (
            <label class="choice">
              <input
                type="radio"
                name="workspace"
                value={workspace.name}
                checked={workspace.name === chosen}
                required
              />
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
            <input type="checkbox" name="scope" value={scope} checked={ticked.includes(scope)} disabled={!isChoice} />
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
  if (role === "viewer") return "You are a viewer of this team, so it can only read.";
  return "Shared with everyone in this team.";
}

/** Anyone can register any address, so sending errors there unasked would be an open redirect (RFC 9700 §4.11.2). */
function refuseRequest(c: PageContext, requester: Requester, error: OAuthError): Response | Promise<Response> {
  const back = buildRedirectUrl(c, requester, error);
  if (staysOnThisDevice(requester.redirectUri)) return c.redirect(back, 303);
  c.status(400);
  const content = (
    <>
      <Problem text={explainBadRequest(error)} />
      <p>
        <a href={back}>Return to {shortenUri(requester.redirectUri)}</a>
      </p>
    </>
  );
  return showPage(c, "This app cannot be connected", content);
}

export function explainBadRequest({ message }: OAuthError): string {
  return `Something is wrong with the request of the app that sent you here. ${message}`;
}

function describeDestination(uri: string): string {
  const { protocol } = new URL(uri);
  if (protocol === "https:") return "";
  return protocol === "http:" ? "a program on this device, at " : "whichever app opens ";
}

function shortenUri(uri: string): string {
  const { protocol, host } = new URL(uri);
  return /^https?:$/.test(protocol) ? host : shorten(uri, 120);
}

function askForCode(c: PageContext, problem?: string): Response | Promise<Response> {
  if (problem) c.status(400);
  const input = { name: "user_code", autocomplete: "off", autocapitalize: "characters", autofocus: true } as const;
  const content = (
    <form method="get" action="/device">
      <Problem text={problem} />
      <Field label="The code that your device shows" input={input} />
      <Submit>Continue</Submit>
    </form>
  );
  return showPage(c, "Connect a device", content);
}
