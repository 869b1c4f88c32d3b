import { beforeAll, expect, test } from "vitest";
import { unique } from "../support/users.ts";
import { person, visitor } from "../support/visitor.ts";
import { CALLBACK, oauthAt } from "./support/oauth.ts";

const oauth = oauthAt();
const team = unique("team");
let user: Awaited<ReturnType<typeof person>>;
let clientId: string;

beforeAll(async () => {
  user = await person({ team });
  clientId = (await oauth.register()).client_id;
});

const open = (changes = {}, id = clientId) => user.open(oauth.request(id, changes).url);
const answerIn = (page) => Object.fromEntries(page.leftFor.searchParams);

test("consent shows the client, its redirect, the scopes and the workspaces, in a page that allows the hop back", async () => {
  const page = await open();
  for (const shown of ["Test app", "127.0.0.1:1", "Read memory", "Write memory", "Use your relay", "Private", team]) {
    expect(page.text).toContain(shown);
  }
  expect(page.headers.get("Content-Security-Policy")).toContain("frame-ancestors 'none'");
  expect(page.headers.get("Content-Security-Policy")).not.toContain("form-action");
});

test.each([
  ["Allow", { code: expect.any(String) }],
  ["Deny", { error: "access_denied", error_description: expect.any(String) }],
])("%s redirects with 303, the state and iss", async (button, fields) => {
  const page = await (await open()).press(button);
  expect([page.status, answerIn(page)]).toEqual([303, { ...fields, state: "a state & more", iss: oauth.origin }]);
});

test.each([
  ["no PKCE", { code_challenge: undefined, code_challenge_method: undefined }, "invalid_request"],
  ["plain PKCE", { code_challenge_method: "plain" }, "invalid_request"],
  ["a challenge with no method", { code_challenge_method: undefined }, "invalid_request"],
  ["the implicit grant", { response_type: "token" }, "unsupported_response_type"],
  ["another server's resource", { resource: "https://other.example/mcp" }, "invalid_target"],
  ["a path that is no resource", { resource: `${oauth.origin}/admin` }, "invalid_target"],
])("a request with %s is turned back, with iss", async (_, changes, error) => {
  expect(answerIn(await open(changes))).toMatchObject({ error, iss: oauth.origin });
});

test("an error is not redirected to a stranger's site unasked", async () => {
  const redirect_uri = "https://stranger.example/cb";
  const { client_id } = await oauth.register({ redirect_uris: [redirect_uri] });
  const page = await visitor().open(oauth.request(client_id, { redirect_uri, code_challenge: undefined }).url);
  expect(page).toMatchObject({ status: 400, leftFor: undefined, text: expect.stringContaining("PKCE is required") });
});

test.each([
  `${CALLBACK}/`,
  `${CALLBACK}?x=1`,
  `${CALLBACK}/../other`,
  "http://localhost:1/callback",
  "http://127.0.0.1:1@evil.example/callback",
  "https://evil.example/callback",
])("the altered redirect %s gets a page, and no redirect", async (redirect_uri) => {
  expect(await open({ redirect_uri })).toMatchObject({ status: 400, leftFor: undefined });
});

test.each(["app_unknown", "dejabug-cli", "\0", ""])("the client %j gets a page, and no redirect", async (id) => {
  expect(await open({}, id)).toMatchObject({ status: 400, leftFor: undefined });
});

test("a parameter that is sent twice is refused", async () => {
  const page = await user.open(`${oauth.request(clientId).url}&redirect_uri=https://evil.example/`);
  expect(page).toMatchObject({ status: 400, text: expect.stringContaining("more than once") });
});

test("resource may be repeated, as Codex does, but not with two values", async () => {
  const withAnother = (path: string) => user.open(`${oauth.request(clientId).url}&resource=${oauth.origin}${path}`);
  expect((await withAnother("/mcp/")).status).toBe(200);
  expect(answerIn(await withAnother("/mcp/all")).error).toBe("invalid_target");
});

test.each([
  ["HTTPS://other.example/cb", "Access goes to other.example."],
  ["x-safari-https://other.example/cb", "whichever app opens x-safari-https://other.example/cb"],
])("consent does not take %s for this device", async (redirect_uri, shown) => {
  const { client_id } = await oauth.register({ redirect_uris: [redirect_uri] });
  expect((await open({ redirect_uri }, client_id)).text).toContain(shown);
});

test.each([
  ["Claude", ["https://claude.ai/api/mcp/auth_callback", "https://claude.com/api/mcp/auth_callback"]],
  ["ChatGPT", ["https://chatgpt.com/connector_platform_oauth_redirect"]],
  [
    "Cursor",
    ["http://localhost:8787/callback", "https://www.cursor.com/cb", "cursor://anysphere.cursor-mcp/oauth/callback"],
  ],
  ["VS Code", ["http://127.0.0.1:33418/", "https://vscode.dev/redirect"]],
  ["an app with a query", ["https://app.example/cb?tenant=a%20b"]],
])("%s's redirects register together, and each works", async (_, redirect_uris) => {
  const { client_id } = await oauth.register({ redirect_uris });
  for (const redirect_uri of redirect_uris) {
    const { answer, redeem } = await oauth.authorize(user, { clientId: client_id, query: { redirect_uri } });
    expect(answer.leftFor.href.startsWith(redirect_uri)).toBe(true);
    expect((await redeem()).status).toBe(200);
  }
});

test.each(["127.0.0.1", "[::1]", "localhost"])("a redirect to %s may change its port", async (host) => {
  const { client_id } = await oauth.register({ redirect_uris: [`http://${host}/cb`] });
  const query = { redirect_uri: `http://${host}:49152/cb` };
  expect((await oauth.connect(user, { clientId: client_id, query })).status).toBe(200);
});

test.each([
  [undefined, "memory:read memory:write relay"],
  ["openid offline_access", "memory:read memory:write relay"],
  ["offline_access memory:read", "memory:read"],
  ["account relay", "relay"],
])("asking for %j grants %j", async (scope, granted) => {
  expect((await oauth.connect(user, { clientId, query: { scope } })).scope).toBe(granted);
});

test("the user can allow less than was asked, and the form cannot allow more", async () => {
  const [query, consent] = [{ scope: "memory:read memory:write" }, { scope: ["memory:read", "relay", "account"] }];
  const { scope, access_token } = await oauth.connect(user, { clientId, query, consent });
  expect(scope).toBe("memory:read");
  expect((await oauth.call(access_token, "debug_error")).error).toMatchObject({
    code: "forbidden",
    message: expect.stringContaining("memory:write scope"),
  });
  expect((await (await open()).press("Allow", { scope: [] })).text).toContain("Allow at least one thing");
});

test("a workspace that is not the user's cannot be picked", async () => {
  const other = unique("other");
  await person({ team: other });
  expect(await (await open()).press("Allow", { workspace: other })).toMatchObject({ status: 400, leftFor: undefined });
});

test("a forged consent is refused: without the form's token, with a stranger's, or from another origin", async () => {
  const page = await open();
  const strangers = (await visitor().open("/sign-in")).form("Sign in").body.get("form_token");
  for (const attempt of [
    page.press("Allow", { form_token: [] }),
    page.press("Allow", { form_token: strangers }),
    page.press("Allow", {}, { Origin: "http://127.0.0.1:1" }),
    page.press("Allow", {}, { Origin: "null" }),
  ]) {
    expect(await attempt).toMatchObject({ status: 403, leftFor: undefined });
  }
  const { action, body } = page.form("Allow", { scope: "relay" });
  expect((await user.open(`${action}&${body}`)).leftFor).toBeUndefined();
});
