import { Hono } from "hono";
import { clientLabel, staysOnThisDevice } from "../../../core/oauth/client.ts";
import { OAUTH_PATHS } from "../../../core/oauth/paths.ts";
import { shorten } from "../../../core/text/printable.ts";
import {
  type AuthorizationRequest,
  buildRedirectUrl,
  identifyRequester,
  issueCode,
  parseAuthorizationRequest,
  type Requester,
} from "../../services/oauth/authorization.ts";
import { OAuthError, Parameters } from "../../services/oauth/protocol.ts";
import { askForConsent, ClientOrigin } from "./consent.tsx";
import { Problem, showPage } from "./layout.tsx";
import { askToSignIn, type PageContext, type PageEnv, preparePage } from "./session.ts";

export const authorizePage = new Hono<PageEnv>();

// The request stays in the address from first to last, so nothing is stored for one that is never answered.
authorizePage.on(["GET", "POST"], OAUTH_PATHS.authorize, preparePage, async (c) => {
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

/** Anyone can register any address, so sending errors there unasked would be an open redirect (RFC 9700 §4.11.2). */
function refuseRequest(c: PageContext, requester: Requester, error: OAuthError): Response | Promise<Response> {
  const back = buildRedirectUrl(c, requester, error);
  if (staysOnThisDevice(requester.redirectUri)) return c.redirect(back, 303);
  c.status(400);
  return showPage(
    c,
    "This app cannot be connected",
    <>
      <Problem text={`${error.code}: ${error.message}`} />
      <p>
        <a href={back}>Return to {shortenUri(requester.redirectUri)}</a>
      </p>
    </>,
  );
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
