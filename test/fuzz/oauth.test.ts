import { expect, inject, test } from "vitest";
import { CALLBACK, DEVICE_GRANT, oauthAt } from "../accounts/support/oauth.ts";
import { newAddress, person } from "../support/visitor.ts";
import { mutated, toJson } from "./mutate.ts";
import { fuzz } from "./support.ts";

const formOf = (fields: unknown) =>
  new URLSearchParams(
    Object.entries(fields ?? {}).flatMap(([name, value]) =>
      [value].flat().map((each) => [name, typeof each === "string" ? each : JSON.stringify(each)]),
    ),
  );

async function send(path: string, body: string | URLSearchParams) {
  const response = await fetch(inject("gateway").url + path, { method: "POST", headers: newAddress(), body });
  const answer = await response.json();
  expect(response.status, answer.error_description).toBeLessThan(500);
  if (!response.ok) expect(answer.error_description).toMatch(/\w+ \w+/);
  return answer;
}

test("damaged client metadata is refused, or registers a client whose consent page opens", async () => {
  const [oauth, user] = [oauthAt(), await person()];
  const metadata = {
    ...{ client_name: "Test app", redirect_uris: [CALLBACK], grant_types: ["authorization_code", "refresh_token"] },
    ...{
      token_endpoint_auth_method: "none",
      jwks: { keys: [{ kty: "EC", crv: "P-256", kid: "1", x: "AA", y: "AA" }] },
    },
  };
  await fuzz(mutated(metadata), 100, async (changed) => {
    const { client_id, redirect_uris } = await send("/oauth/register", toJson(changed));
    if (!client_id) return;
    // Without PKCE the answer is a redirect, which is read and not followed.
    for (const code_challenge_method of ["S256", "plain"]) {
      const { url } = oauth.request(client_id, { redirect_uri: redirect_uris[0], code_challenge_method });
      expect((await user.open(url, { headers: newAddress() })).status).toBeLessThan(500);
    }
  });
  await oauth.connect(user);
});

test("a damaged authorization request is refused, or can be allowed", async () => {
  const [oauth, user] = [oauthAt(), await person()];
  const { query } = oauth.request((await oauth.register()).client_id, { scope: "memory:read relay" });
  await fuzz(mutated(query), 80, async (changed) => {
    const page = await user.open(`/oauth/authorize?${formOf(changed)}`.slice(0, 4_000), { headers: newAddress() });
    const last = page.status === 200 ? await page.press("Allow", {}, newAddress()) : page;
    expect(last.status, last.text).toBeLessThan(500);
  });
  await oauth.connect(user);
});

test("damaged token, device and revocation requests are refused in OAuth's words", async () => {
  const [oauth, user] = [oauthAt(), await person()];
  const { client_id, refresh_token, access_token } = await oauth.connect(user);
  const cli = { client_id: "dejabug-cli", scope: "account" };
  const { device_code } = await oauth.post("/oauth/device", cli);
  const { answer } = await oauth.authorize(user, { clientId: client_id });
  const code = answer.leftFor.searchParams.get("code");
  const assertion = {
    client_assertion_type: "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
    client_assertion: access_token,
  };
  for (const [path, fields] of [
    [
      "token",
      { grant_type: "authorization_code", client_id, code, code_verifier: "v".repeat(43), redirect_uri: CALLBACK },
    ],
    [
      "token",
      { grant_type: "refresh_token", client_id, refresh_token, scope: "relay", resource: `${oauth.origin}/mcp` },
    ],
    ["token", { grant_type: "refresh_token", refresh_token, ...assertion }],
    ["token", { grant_type: DEVICE_GRANT, ...cli, device_code }],
    ["device", cli],
    ["revoke", { client_id, token: refresh_token }],
  ]) {
    await fuzz(mutated(fields), 25, (changed) => send(`/oauth/${path}`, formOf(changed)));
  }
  expect((await oauth.call((await oauth.connect(user)).access_token)).state).toBe("unseen");
});
