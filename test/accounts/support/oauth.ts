import { createHash, randomBytes } from "node:crypto";
import { expect, inject } from "vitest";
import { newAddress } from "../../support/visitor.ts";

/** Nothing listens here: a test reads the redirect instead of following it. */
export const CALLBACK = "http://127.0.0.1:1/callback";
export const DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code";

const defined = (fields: object) => Object.entries(fields).filter(([, value]) => value !== undefined);

async function answerOf(request: Promise<Response>) {
  const response = await request;
  return { ...(await response.json()), status: response.status, headers: response.headers };
}

/** OAuth by hand, so that a test can get any one thing wrong. */
export function oauthAt(origin: string = inject("gateway").url) {
  const post = (path: string, fields: object, headers = newAddress()) =>
    answerOf(fetch(origin + path, { method: "POST", headers, body: new URLSearchParams(defined(fields)) }));

  function register(metadata = {}, headers = newAddress()) {
    const body = JSON.stringify({ client_name: "Test app", redirect_uris: [CALLBACK], ...metadata });
    return answerOf(fetch(`${origin}/oauth/register`, { method: "POST", headers, body }));
  }

  function request(client_id: string, changes = {}) {
    const verifier = randomBytes(32).toString("base64url");
    const query = {
      client_id,
      response_type: "code",
      redirect_uri: CALLBACK,
      state: "a state & more",
      code_challenge: createHash("sha256").update(verifier).digest("base64url"),
      code_challenge_method: "S256",
      resource: `${origin}/mcp`,
      ...changes,
    };
    return { verifier, query, url: `/oauth/authorize?${new URLSearchParams(defined(query))}` };
  }

  /** Has `user` consent, and returns what redeems the code. */
  async function authorize(user, { clientId = undefined, query = {}, consent = {} } = {}) {
    const client_id = clientId ?? (await register()).client_id;
    const asked = request(client_id, query);
    const answer = await (await user.open(asked.url)).press("Allow", consent);
    const code = answer.leftFor?.searchParams.get("code");
    expect(code, answer.text).toBeTruthy();
    const fields = { client_id, code, code_verifier: asked.verifier, redirect_uri: asked.query.redirect_uri };
    const redeem = (changes = {}) => post("/oauth/token", { grant_type: "authorization_code", ...fields, ...changes });
    return { client_id, answer, redeem };
  }

  async function connect(user, options = {}) {
    const { client_id, redeem } = await authorize(user, options);
    const tokens = await redeem();
    expect(tokens.status, tokens.error_description).toBe(200);
    const refresh = (refresh_token = tokens.refresh_token, changes = {}) =>
      post("/oauth/token", { grant_type: "refresh_token", client_id, refresh_token, ...changes });
    return { ...tokens, client_id, refresh };
  }

  /** One tool call. It has `result` only if it got past authentication. */
  async function call(
    token: string,
    name = "lookup_error",
    args: object = { errorText: "Error: no cart" },
    path = "/mcp",
  ) {
    const response = await fetch(origin + path, {
      method: "POST",
      headers: {
        Authorization: `Bearer ${token}`,
        "Content-Type": "application/json",
        Accept: "application/json, text/event-stream",
      },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } }),
    });
    const { result } = JSON.parse(/\{.*\}/s.exec(await response.text())[0]);
    return {
      status: response.status,
      challenge: response.headers.get("WWW-Authenticate"),
      ...result?.structuredContent,
    };
  }

  /** What `dejabug login` gets, and a way to call the account routes with it. */
  async function login(user) {
    const client_id = "dejabug-cli";
    const device = await post("/oauth/device", { client_id, scope: "account memory:read memory:write relay" });
    await (await user.open(device.verification_uri_complete)).press("Allow");
    const tokens = await post("/oauth/token", { client_id, grant_type: DEVICE_GRANT, device_code: device.device_code });
    return { ...user, tokens, api: (path: string, body?: object) => api(tokens.access_token, `/account${path}`, body) };
  }

  function api(token: string, path: string, body?: object) {
    const init = { method: body ? "POST" : "GET", headers: { Authorization: `Bearer ${token}` } };
    return answerOf(fetch(`${origin}/api${path}`, { ...init, body: JSON.stringify(body) }));
  }

  return { origin, post, register, request, authorize, connect, call, login, api };
}
