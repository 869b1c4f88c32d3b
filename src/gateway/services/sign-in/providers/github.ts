import { calculatePKCECodeChallenge } from "oauth4webapi";
import * as z from "zod";
import { fetchNamedByOperator } from "../../../../../durable-objects/env.ts";
import type { Env } from "../../../http/env.ts";
import { type Provider, TIMEOUT_MS } from "./provider.ts";

const GITHUB = "https://github.com";

/** GitHub answers a refused code with status 200 and an `error`. */
const Token = z.union([z.object({ access_token: z.string() }), z.object({ error: z.string() })]);
const Account = z.object({ id: z.int() });
const Emails = z.array(z.object({ email: z.string(), primary: z.boolean(), verified: z.boolean() }));

/** GitHub is not an OIDC provider for people, so the user is read from its API. */
export function github(env: Env): Provider | undefined {
  const { DEJABUG_GITHUB_CLIENT_ID: client_id, DEJABUG_GITHUB_CLIENT_SECRET: client_secret } = env;
  if (!client_id || !client_secret) return undefined;
  const site = new URL(env.DEJABUG_GITHUB_URL || GITHUB).origin;
  const api = site === GITHUB || site.endsWith(".ghe.com") ? site.replace("//", "//api.") : `${site}/api/v3`;

  async function request<T>(schema: z.ZodType<T>, url: string, sent: URLSearchParams | { token: string }): Promise<T> {
    const headers = { Accept: "application/json", "User-Agent": "Dejabug" };
    const init =
      sent instanceof URLSearchParams
        ? { method: "POST", headers, body: sent }
        : { headers: { ...headers, Authorization: `Bearer ${sent.token}` } };
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await fetchNamedByOperator(env, url, { ...init, redirect: "manual", signal });
    if (!response.ok) throw new Error(`${new URL(url).pathname} answered HTTP ${response.status}`);
    return schema.parse(await response.json());
  }

  return {
    id: "github",
    name: "GitHub",
    issuer: site,

    async authorizationUrl({ redirectUri, state, verifier }) {
      const query = new URLSearchParams({
        client_id,
        scope: "user:email",
        redirect_uri: redirectUri,
        state,
        code_challenge: await calculatePKCECodeChallenge(verifier),
        code_challenge_method: "S256",
      });
      return new URL(`${site}/login/oauth/authorize?${query}`);
    },

    async identify(callback, { redirectUri, verifier }) {
      const code = callback.get("code") ?? "";
      const form = { client_id, client_secret, code, redirect_uri: redirectUri, code_verifier: verifier };
      const answer = await request(Token, `${site}/login/oauth/access_token`, new URLSearchParams(form));
      if ("error" in answer) throw new Error(answer.error);

      const token = answer.access_token;
      const [{ id }, emails] = await Promise.all([
        request(Account, `${api}/user`, { token }),
        request(Emails, `${api}/user/emails`, { token }),
      ]);
      const primary = emails.find((each) => each.primary);
      // The id, because a login can be given up and taken by somebody else.
      const identity = { issuer: site, subject: String(id) };
      return { identity, email: primary?.email, emailVerified: primary?.verified ?? false };
    },
  };
}
