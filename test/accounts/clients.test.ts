import { randomUUID } from "node:crypto";
import { createServer } from "node:net";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { beforeAll, describe, expect, inject, test } from "vitest";
import { listen } from "../support/listen.ts";
import { newAddress, person } from "../support/visitor.ts";
import { publish } from "./support/documents.ts";
import { DEVICE_GRANT, oauthAt } from "./support/oauth.ts";

const oauth = oauthAt();
let user: Awaited<ReturnType<typeof person>>;
beforeAll(async () => {
  user = await person();
});

const consentFor = (clientId: string) => user.open(oauth.request(clientId).url);

describe("a registration", () => {
  test("ignores scopes, grant types and fields that it does not know, and issues no secret", async () => {
    const answer = await oauth.register({
      scope: "openid claudeai",
      grant_types: ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:jwt-bearer"],
      token_endpoint_auth_method: "client_secret_post",
      jwks_uri: null,
      logo_uri: "https://app.example/logo.png",
    });
    expect(answer).toMatchObject({
      status: 201,
      grant_types: ["authorization_code", "refresh_token"],
      token_endpoint_auth_method: "none",
    });
    expect(answer).not.toHaveProperty("client_secret");
  });

  test.each([
    [{ redirect_uris: [] }, "invalid_redirect_uri"],
    [{ redirect_uris: ["javascript:alert(1)"] }, "invalid_redirect_uri"],
    [{ redirect_uris: ["http://app.example/cb"] }, "invalid_redirect_uri"],
    [{ grant_types: ["client_credentials"] }, "invalid_client_metadata"],
    [{ token_endpoint_auth_method: "private_key_jwt" }, "invalid_client_metadata"],
    [{ client_name: "x".repeat(201) }, "invalid_client_metadata"],
    [{ padding: "x".repeat(9_000) }, "invalid_request"],
  ])("case %# is refused with $1", async (metadata, error) => {
    expect((await oauth.register(metadata)).error).toBe(error);
  });

  test("keeps only the visible part of a name", async () => {
    expect((await oauth.register({ client_name: "A\0\u202e\ud800\n app" })).client_name).toBe("A\ufffd app");
  });

  test("is limited for each address, and for each IPv6 network", async () => {
    const from = (n: number) => ({ "X-Forwarded-For": `198.18.0.${n}, 2001:db8:0:1::${n}` });
    const answers = await Promise.all(Array.from({ length: 61 }, (_, n) => oauth.register({}, from(n))));
    const refused = answers.filter(({ status }) => status !== 201);
    expect(refused).toMatchObject([{ status: 429, error: "temporarily_unavailable" }]);
    expect(Number(refused[0].headers.get("Retry-After"))).toBeGreaterThan(2);
    expect((await oauth.register({}, newAddress())).status).toBe(201);
  });
});

describe("a metadata document", () => {
  test("is fetched once, and consent names its publisher", async () => {
    const { id, fetches } = await publish();
    expect((await consentFor(id)).text).toContain(`It is published by ${new URL(id).host}`);
    expect((await (await oauth.connect(user, { clientId: id })).refresh()).status).toBe(200);
    expect(await fetches()).toBe(1);
  });

  test.each([
    ["names another client", { client_id: "https://claude.ai/client.json" }, {}, "not its own address"],
    ["is over 5 KB", { padding: "x".repeat(5_120) }, {}, "larger than 5 KB"],
    ["is not JSON", {}, { body: "<html>" }, "not JSON"],
    ["is missing", {}, { status: 404 }, "HTTP 404"],
    ["never ends", {}, { stalls: true }, "could not be fetched"],
    ["has an unsafe redirect", { redirect_uris: ["data:text/html,x"] }, {}, "redirect_uris"],
  ])("that %s is refused", async (_, metadata, response, cause) => {
    const page = await consentFor((await publish(metadata, response)).id);
    expect(page).toMatchObject({ status: 400, text: expect.stringContaining(cause) });
  });

  test("is not followed through a redirect", async () => {
    const target = await publish();
    const { id } = await publish({}, { status: 302, headers: { Location: target.id } });
    expect((await consentFor(id)).text).toContain("HTTP 302");
    expect(await target.fetches()).toBe(0);
  });

  test("is never fetched from a private address or over http", async () => {
    let connections = 0;
    const server = createServer((socket) => socket.destroy(void connections++));
    const port = await listen(server);
    const hosts = ["127.0.0.1", "localhost", "localhost.", "a.localhost", "2130706433", "[::ffff:7f00:1]"];
    const trusted = new URL(inject("documents").origin).host;
    const ids = [...hosts.map((host) => `https://${host}`), "http://127.0.0.1", `https://${trusted}@127.0.0.1`];
    for (const id of ids) expect((await consentFor(`${id}:${port}/client.json`)).status, id).toBe(400);
    expect(connections).toBe(0);
  });
});

describe("private_key_jwt", async () => {
  const { privateKey, publicKey } = await generateKeyPair("RS256");
  const jwks = { keys: [await exportJWK(publicKey)] };
  const method = { token_endpoint_auth_method: "private_key_jwt" };
  const asserting = async (id: string, claims = {}, key = privateKey) => ({
    client_assertion_type: "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
    client_assertion: await new SignJWT({
      iss: id,
      sub: id,
      aud: `${oauth.origin}/oauth/token`,
      jti: randomUUID(),
      exp: Math.floor(Date.now() / 1_000) + 60,
      ...claims,
    })
      .setProtectedHeader({ alg: "RS256" })
      .sign(key),
  });

  test("holds a registered client to a fresh assertion of its own", async () => {
    const { client_id: id } = await oauth.register({ ...method, jwks });
    const { redeem } = await oauth.authorize(user, { clientId: id });
    for (const wrong of [
      {},
      await asserting(id, {}, (await generateKeyPair("RS256")).privateKey),
      await asserting(id, { aud: "https://other.example/token" }),
      await asserting(id, { exp: 1 }),
      await asserting(id, { exp: 9_999_999_999 }),
      await asserting(id, { sub: "another" }),
    ]) {
      expect(await redeem(wrong)).toMatchObject({ status: 401, error: "invalid_client" });
    }
    const right = { ...(await asserting(id)), client_id: undefined };
    expect((await redeem(right)).status).toBe(200);
    expect((await redeem(right)).error_description).toContain("used before");
  });

  test("may be declared by a document and left out, as ChatGPT does, but is checked when sent", async () => {
    const keys = await publish({}, { body: JSON.stringify(jwks) });
    const { id } = await publish({ ...method, jwks_uri: keys.id });
    const { refresh } = await oauth.connect(user, { clientId: id });
    expect((await refresh(undefined, await asserting(id, { aud: "elsewhere" }))).error).toBe("invalid_client");
    expect((await refresh(undefined, await asserting(id))).status).toBe(200);
  });

  test("reads a key set of up to 16 KB", async () => {
    async function refreshWithKeysOf(bytes: number) {
      const keys = await publish({}, { body: JSON.stringify(jwks).padEnd(bytes) });
      const { id } = await publish({ ...method, jwks_uri: keys.id });
      return (await oauth.connect(user, { clientId: id })).refresh(undefined, await asserting(id));
    }
    expect((await refreshWithKeysOf(16_384)).status).toBe(200);
    expect(await refreshWithKeysOf(16_385)).toMatchObject({
      status: 503,
      error_description: expect.stringContaining("larger than 16 KB"),
    });
  });
});

describe("the device grant", () => {
  async function start(scope?: string) {
    const { client_id } = await oauth.register({ redirect_uris: [], grant_types: [DEVICE_GRANT] });
    const { device_code, ...device } = await oauth.post("/oauth/device", { client_id, scope });
    const poll = (changes = {}) =>
      oauth.post("/oauth/token", { grant_type: DEVICE_GRANT, client_id, device_code, ...changes });
    return { ...device, poll };
  }

  test("waits, slows a hasty client, takes the code however it is typed, and gives tokens once", async () => {
    const { poll, user_code } = await start("account memory:read");
    const early = await Promise.all([poll(), poll(), poll()]);
    expect(new Set(early.map(({ error }) => error))).toEqual(new Set(["authorization_pending", "slow_down"]));
    const page = await user.open(`/device?user_code=${user_code.toLowerCase().replace("-", " ")}`);
    expect((await page.press("Allow")).text).toContain("The device is connected");

    expect((await poll({ client_id: "dejabug-cli" })).error).toBe("invalid_grant");
    const tokens = await poll();
    expect([tokens.scope, (await oauth.call(tokens.access_token)).status]).toEqual(["memory:read", 200]);
    expect((await poll()).error).toBe("invalid_grant");
  });

  test("that is denied stays denied", async () => {
    const { poll, verification_uri_complete } = await start();
    const page = await user.open(verification_uri_complete);
    await page.press("Deny");
    expect((await page.press("Allow")).status).toBe(400);
    expect((await poll()).error).toBe("access_denied");
  });

  test("is only for clients that registered for it", async () => {
    const { client_id } = await oauth.register();
    expect((await oauth.post("/oauth/device", { client_id })).error).toBe("unauthorized_client");
  });

  test("lets nobody guess codes", async () => {
    const guesser = await person();
    for (let guess = 0; guess < 10; guess++) expect((await guesser.open("/device?user_code=AAAA")).status).toBe(400);
    expect((await guesser.open((await start()).verification_uri_complete)).status).toBe(429);
  });
});
