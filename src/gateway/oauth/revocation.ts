import { CLIENT } from "../../core/accounts/audit.ts";
import { findGrant } from "../../db/grants.ts";
import { readRefreshToken } from "../auth/refresh-token.ts";
import type { Incoming } from "../http/env.ts";
import { revokeGrant } from "../services/accounts/revoke.ts";
import { readAccessToken } from "../services/auth/access-token.ts";
import { authenticateClient } from "../services/oauth/client-authentication.ts";
import { OAuthError } from "../services/oauth/oauth-error.ts";
import { Parameters } from "../services/oauth/parameters.ts";

/** RFC 7009. Either kind of token ends its whole grant, and an unknown one is no error. */
export async function revokeToken(c: Incoming): Promise<void> {
  const { env } = c;
  const parameters = await Parameters.fromBody(c.req.raw);
  const client = await authenticateClient(c, parameters);
  const token = parameters.required("token");
  const id =
    readRefreshToken(env.DEJABUG_SECRET, token)?.grantId ?? (await readAccessToken(env.DEJABUG_SECRET, token))?.grant;
  const grant = id && (await findGrant(env, { id }));
  if (!grant) return;
  if (grant.clientId !== client.id) throw new OAuthError("invalid_grant", "This token is another client's.");
  await revokeGrant(env, grant, { actor: CLIENT, detail: "it signed out" });
}
