import { request } from "node:http";
import { json } from "node:stream/consumers";
import { createRemoteJWKSet, jwtVerify } from "jose";
import { expect, inject, test } from "vitest";
import { person } from "../support/visitor.ts";
import { oauthAt } from "./support/oauth.ts";

const { url } = inject("gateway");
const get = async (address: string) => (await fetch(new URL(address, url))).json();

test.each(["/mcp", "/mcp/", "/mcp/core", "/mcp/journal", "/mcp/all"])(
  "a 401 on %s leads to metadata whose resource is that URL",
  async (path) => {
    for (const method of ["GET", "POST"]) {
      const response = await fetch(url + path, { method });
      const challenge = response.headers.get("WWW-Authenticate");
      expect([response.status, challenge]).toEqual([
        401,
        expect.stringContaining('scope="memory:read memory:write relay"'),
      ]);
      const metadata = await get(/^Bearer resource_metadata="(.*?)"/.exec(challenge)[1]);
      expect(metadata).toMatchObject({ resource: url + path, authorization_servers: [url] });
    }
  },
);

test("the origin has metadata too, and an unknown path has none", async () => {
  expect((await get("/.well-known/oauth-protected-resource")).resource).toBe(url);
  expect((await fetch(`${url}/.well-known/oauth-protected-resource/admin`)).status).toBe(404);
});

test("the server offers what clients look for, and nothing that OAuth 2.1 drops", async () => {
  expect(await get("/.well-known/oauth-authorization-server")).toMatchObject({
    issuer: url,
    response_types_supported: ["code"],
    grant_types_supported: ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:device_code"],
    code_challenge_methods_supported: ["S256"],
    token_endpoint_auth_methods_supported: ["none", "private_key_jwt"],
    client_id_metadata_document_supported: true,
    authorization_response_iss_parameter_supported: true,
  });
});

test("no header changes the issuer", async () => {
  const headers = { "X-Forwarded-Host": "evil.example", "X-Forwarded-Proto": "https" };
  const response = await new Promise((resolve) =>
    request(`${url}/.well-known/oauth-authorization-server`, { headers }, resolve).end(),
  );
  expect((await json(response)).issuer).toBe(url);
});

test("a token verifies against the published keys, which hold nothing private", async () => {
  const { jwks_uri } = await get("/.well-known/oauth-authorization-server");
  const { access_token } = await oauthAt().connect(await person());
  const { payload } = await jwtVerify(access_token, createRemoteJWKSet(new URL(jwks_uri)), { typ: "at+jwt" });
  expect(payload).toMatchObject({ iss: url, aud: `${url}/mcp`, exp: payload.iat + 3_600 });
  const { keys } = await get(jwks_uri);
  expect(new Set(keys.map(({ x }) => x)).size).toBe(3);
  for (const key of keys) expect(key).not.toHaveProperty("d");
});

test.each([
  ["/.well-known/oauth-authorization-server", "https://any.example", "*"],
  ["/oauth/register", "https://any.example", "*"],
  ["/oauth/token", "https://any.example", "*"],
  ["/mcp", "http://localhost:6274", "http://localhost:6274"],
  ["/mcp", "https://any.example", null],
  ["/oauth/authorize", "https://any.example", null],
])("a preflight for %s from %s allows %s", async (path, Origin, allowed) => {
  const headers = { Origin, "Access-Control-Request-Method": "POST" };
  const response = await fetch(url + path, { method: "OPTIONS", headers });
  expect(response.headers.get("Access-Control-Allow-Origin")).toBe(allowed);
});
