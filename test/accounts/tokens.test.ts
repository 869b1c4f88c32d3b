import { readFileSync } from "node:fs";
import { join } from "node:path";
import { decodeJwt, decodeProtectedHeader, generateKeyPair, SignJWT, UnsecuredJWT } from "jose";
import { beforeAll, describe, expect, inject, test } from "vitest";
import { deriveSigningKey, keyIdAt, signAccessToken } from "../../src/gateway/services/auth/access-token.ts";
import { person } from "../support/visitor.ts";
import { oauthAt } from "./support/oauth.ts";

const oauth = oauthAt();
const secret = readFileSync(join(inject("gateway").dataDir, "secret"), "utf8").trim();
const DEAD = { status: 400, error: "invalid_grant" };
const DAY = 86_400_000;

let user: Awaited<ReturnType<typeof person>>;
beforeAll(async () => {
  user = await person();
});

describe("a code", () => {
  test("is refused with anything wrong, and still works for its holder afterwards", async () => {
    const { redeem } = await oauth.authorize(user);
    for (const [changes, error] of [
      [{ code_verifier: "w".repeat(43) }, "invalid_grant"],
      [{ code_verifier: undefined }, "invalid_request"],
      [{ redirect_uri: "http://127.0.0.1:2/callback" }, "invalid_grant"],
      [{ client_id: (await oauth.register()).client_id }, "invalid_grant"],
      [{ client_id: "app_unknown" }, "invalid_client"],
      [{ resource: `${oauth.origin}/mcp/all` }, "invalid_target"],
      [{ resource: oauth.origin }, "invalid_target"],
      [{ code: "\0" }, "invalid_grant"],
      [{ grant_type: "password" }, "unsupported_grant_type"],
      [{ grant_type: "constructor" }, "unsupported_grant_type"],
    ]) {
      expect((await redeem(changes)).error, JSON.stringify(changes)).toBe(error);
    }
    const tokens = await redeem();
    expect([tokens.token_type, tokens.headers.get("Cache-Control")]).toEqual(["Bearer", "no-store"]);
  });

  test("that is used again is refused, and ends what it gave", async () => {
    const { redeem } = await oauth.authorize(user);
    const { access_token } = await redeem();
    expect(await redeem()).toMatchObject(DEAD);
    expect((await oauth.call(access_token)).status).toBe(401);
  });

  test("that is sent 20 times at once works once", async () => {
    const { redeem } = await oauth.authorize(user);
    const answers = await Promise.all(Array.from({ length: 20 }, () => redeem()));
    expect(answers.map(({ error }) => error ?? "ok").sort()).toEqual([...Array(19).fill("invalid_grant"), "ok"]);
  });
});

describe("an access token", () => {
  test("works only at the resource that it is for", async () => {
    const { access_token } = await oauth.connect(user);
    const at = (path: string) => oauth.call(access_token, undefined, undefined, path);
    expect((await at("/mcp")).state).toBe("unseen");
    expect(await at("/mcp/all")).toMatchObject({ status: 401, challenge: expect.stringContaining('"invalid_token"') });
    expect((await oauth.api(access_token, "/me")).status).toBe(401);
  });

  test("with no resource named is for the whole gateway, though not for the account", async () => {
    const { access_token } = await oauth.connect(user, { query: { resource: undefined } });
    expect((await oauth.call(access_token, undefined, undefined, "/mcp/all")).status).toBe(200);
    expect((await oauth.api(access_token, "/account/keys", {})).status).toBe(403);
  });

  test("is refused when it is expired, unsigned, or signed by anything but a current key", async () => {
    const { access_token, refresh_token } = await oauth.connect(user);
    const [claims, header] = [decodeJwt(access_token), decodeProtectedHeader(access_token)];
    const sign = (key, changes = {}, payload = claims) =>
      new SignJWT(payload).setProtectedHeader({ ...header, ...changes }).sign(key);
    const signedOn = async (time: number) =>
      sign((await deriveSigningKey(secret, keyIdAt(time))).privateKey, { kid: keyIdAt(time) });
    const current = await deriveSigningKey(secret, header.kid);
    const part = (value: object) => Buffer.from(JSON.stringify(value)).toString("base64url");
    const [head, body, signature] = access_token.split(".");

    const forgeries = {
      expired: await signAccessToken(secret, claims, Date.now() - 3_601_000),
      "no expiry": await sign(current.privateKey, {}, { ...claims, exp: undefined }),
      "alg none": new UnsecuredJWT(claims).encode(),
      "alg none with our header": `${part({ ...header, alg: "none" })}.${body}.`,
      "the public key as an HMAC secret": await sign(Buffer.from(JSON.stringify(current.jwk)), { alg: "HS256" }),
      "a stranger's key": await sign((await generateKeyPair("ES256")).privateKey),
      "a retired key": await signedOn(Date.now() - 2 * DAY),
      "another type": await sign(current.privateKey, { typ: "JWT" }),
      "another issuer": await signAccessToken(secret, { ...claims, iss: "https://other.example" }, Date.now()),
      "another audience": await signAccessToken(secret, { ...claims, aud: "https://other.example/mcp" }, Date.now()),
      "altered claims": `${head}.${part({ ...claims, exp: claims.exp + 1 })}.${signature}`,
      "a refresh token": refresh_token,
    };
    for (const [name, token] of Object.entries(forgeries)) expect((await oauth.call(token)).status, name).toBe(401);
    expect((await oauth.call(await signedOn(Date.now() - DAY))).status, "yesterday's key").toBe(200);
  });
});

describe("a refresh token", () => {
  test("gives clients that race on it the same successor", async () => {
    const { refresh, refresh_token } = await oauth.connect(user);
    const answers = await Promise.all(Array.from({ length: 10 }, () => refresh()));
    const [successor, ...others] = new Set(answers.map((answer) => answer.refresh_token));
    expect(others).toEqual([]);
    expect(successor).not.toBe(refresh_token);
    expect((await oauth.call((await refresh(successor)).access_token)).status).toBe(200);
  });

  test("that is old ends the whole grant", async () => {
    const { refresh } = await oauth.connect(user);
    const newest = await refresh((await refresh()).refresh_token);
    expect(await refresh()).toMatchObject(DEAD);
    expect(await refresh(newest.refresh_token)).toMatchObject(DEAD);
    expect((await oauth.call(newest.access_token)).status).toBe(401);
  });

  test("is dead when altered or in another client's hands, and that harms nobody", async () => {
    const { refresh, refresh_token } = await oauth.connect(user);
    expect(await refresh(refresh_token.replace("_1_", "_2_"))).toMatchObject(DEAD);
    expect(await refresh(refresh_token, { client_id: (await oauth.register()).client_id })).toMatchObject(DEAD);
    expect((await refresh()).status).toBe(200);
  });

  test("can narrow the scope, and never widen it", async () => {
    const { refresh } = await oauth.connect(user, { query: { scope: "memory:read memory:write" } });
    expect((await refresh(undefined, { scope: "relay" })).error).toBe("invalid_scope");
    const narrowed = await refresh(undefined, { scope: "memory:read relay" });
    expect(narrowed.scope).toBe("memory:read");
    expect((await oauth.call(narrowed.access_token, "debug_error")).error.code).toBe("forbidden");
  });
});

test.each(["access_token", "refresh_token"])("revoking the %s ends both, for its own client only", async (kind) => {
  const tokens = await oauth.connect(user);
  const revoke = (client_id: string, token = tokens[kind]) => oauth.post("/oauth/revoke", { client_id, token });
  expect((await revoke((await oauth.register()).client_id)).status).toBe(400);
  expect((await revoke(tokens.client_id, "unknown")).status).toBe(200);
  expect((await tokens.refresh()).status).toBe(200);

  expect((await revoke(tokens.client_id)).status).toBe(200);
  expect(await tokens.refresh()).toMatchObject(DEAD);
  expect((await oauth.call(tokens.access_token)).status).toBe(401);
});
