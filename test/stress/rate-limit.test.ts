import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { decodeJwt } from "jose";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { BURST_SECONDS } from "../../src/core/rate-limit.ts";
import { ACCESS_TOKEN_SECONDS, signAccessToken } from "../../src/gateway/services/auth/access-token.ts";
import { oauthAt } from "../accounts/support/oauth.ts";
import { machine } from "../bridge/support.ts";
import { failure } from "../hook/events.ts";
import { runCli, startCli } from "../support/cli.ts";
import { launchGateway } from "../support/gateway.ts";
import { listen } from "../support/listen.ts";
import { repository, scratch, trace } from "../support/projects.ts";
import { newUser, unique } from "../support/users.ts";
import { person } from "../support/visitor.ts";

let gateway: Awaited<ReturnType<typeof launchGateway>>;
beforeAll(async () => {
  gateway = await launchGateway({ DEJABUG_RATE_LIMIT: "1" });
});
afterAll(() => gateway.remove());

async function ask({ headers }, path = "/api/me", method = "GET") {
  const response = await fetch(gateway.url + path, { headers, method });
  return { status: response.status, retryAfter: response.headers.get("Retry-After"), body: await response.text() };
}

/** Calls until it is refused. */
async function flood(user, path?: string, method?: string) {
  for (let served = 0; served < 500; served++) {
    const answer = await ask(user, path, method);
    if (answer.status === 429) return { served, ...answer };
  }
  throw new Error("It was never refused.");
}

/** Passes requests on, but answers those that `isRefused` picks with a refusal that the gateway really gave. */
async function limitedDoor(isRefused: (path: string) => boolean) {
  const { status, retryAfter, body } = await flood(await newUser({ gateway }));
  const server = createServer(async (request, response) => {
    const sent = await text(request);
    if (isRefused(request.url)) return response.writeHead(status, { "Retry-After": retryAfter }).end(body);
    const headers = { Authorization: request.headers.authorization, "Content-Type": "application/json" };
    const answer = await fetch(gateway.url + request.url, { method: request.method, headers, body: sent || undefined });
    response.writeHead(answer.status).end(await answer.text());
  });
  return `http://127.0.0.1:${await listen(server)}`;
}

test("a flooding workspace gets 429 with Retry-After on every key and route, and no other does", async () => {
  const team = unique("team");
  const [dev, teammate] = [await newUser({ gateway, team }), await newUser({ gateway, team })];
  const samePerson = await newUser({ gateway, email: dev.email });

  const { served, retryAfter, body } = await flood(dev);
  expect(served).toBeGreaterThan(BURST_SECONDS / 2);
  expect(retryAfter).toMatch(/^[1-9]\d*$/);
  expect(JSON.parse(body).error).toMatchObject({ code: "rate_limited", retryable: true });
  expect(body).toContain("over its limit of 1 requests a second");

  expect((await flood(teammate, "/mcp", "POST")).served).toBeLessThan(BURST_SECONDS / 2);
  expect((await flood(dev, "/api/account/workspaces")).status).toBe(429);
  expect(await samePerson.lookup(trace())).toMatchObject({ state: "unseen" });
  await expect.poll(async () => (await ask(dev)).status).toBe(200);
});

test("each call of a batch counts", async () => {
  const dev = await newUser({ gateway });
  const pings = Array.from({ length: 100 }, (_, id) => ({ jsonrpc: "2.0", id, method: "ping" }));
  const headers = { ...dev.headers, "Content-Type": "application/json", Accept: "application/json, text/event-stream" };
  const send = () => fetch(`${gateway.url}/mcp`, { method: "POST", headers, body: JSON.stringify(pings) });
  expect((await (await send()).text()).match(/"result"/g)).toHaveLength(pings.length);
  expect((await send()).status).toBe(429);
});

test("the owner of a flooding key can still manage their account", async () => {
  const owner = await oauthAt(gateway.url).login(await person({ gateway }));
  await flood({ headers: { Authorization: `Bearer ${owner.key}` } });
  const login = { headers: { Authorization: `Bearer ${owner.tokens.access_token}` } };
  const answers = await Promise.all(Array.from({ length: 10 }, () => ask(login, "/api/account/workspaces")));
  expect(answers.map(({ status }) => status)).toEqual(Array(10).fill(200));
});

test("a forged key spends nothing of the workspace that it names", async () => {
  const dev = await newUser({ gateway });
  const forged = { headers: { Authorization: `Bearer ${dev.key.slice(0, -16)}${"0".repeat(16)}` } };
  for (let sent = 0; sent < 2 * BURST_SECONDS; sent++) expect((await ask(forged)).status).toBe(401);
  expect((await ask(dev)).status).toBe(200);
});

async function expiringToken(user) {
  const { tokens } = await oauthAt(gateway.url).login(user);
  const secret = readFileSync(join(gateway.dataDir, "secret"), "utf8").trim();
  const issuedAt = Date.now() - (ACCESS_TOKEN_SECONDS - 4) * 1_000;
  const token = await signAccessToken(secret, decodeJwt(tokens.access_token), issuedAt);
  return { headers: { Authorization: `Bearer ${token}` } };
}

test("a token that has expired spends nothing of its workspace, and is told to sign in even during a flood", async () => {
  const user = await person({ gateway });
  const owner = { headers: { Authorization: `Bearer ${user.key}` } };
  const expiring = await expiringToken(user);
  expect((await ask(expiring)).status).toBe(200);
  // This route is not counted, so the wait spends nothing.
  await expect.poll(async () => (await ask(expiring, "/api/account/workspaces")).status).toBe(401);

  for (let sent = 0; sent < 2 * BURST_SECONDS; sent++) expect((await ask(expiring)).status).toBe(401);
  expect((await flood(owner)).served).toBeGreaterThan(BURST_SECONDS / 2);
  expect((await ask(expiring)).status).toBe(401);
});

test("a relay that is refused says why, dials again, and serves once the flood is over", async () => {
  const dev = await newUser({ gateway });
  await flood(dev);
  let isFlooding = true;
  onTestFinished(() => {
    isFlooding = false;
  });
  const flooding = (async () => {
    while (isFlooding) await ask(dev);
  })();
  const start = () =>
    startCli(["relay", "--root", repository()], { env: { DEJABUG_API_BASE: gateway.url, DEJABUG_API_KEY: dev.key } });
  // One of them could be lucky, and get the second's one request.
  const relays = [start(), start(), start()];
  onTestFinished(() => Promise.all(relays.map((relay) => relay.stop())));
  await expect.poll(() => relays.map(({ printed }) => printed.stdout).join()).toMatch(/over its limit.*Dialling again/);
  isFlooding = false;
  await flooding;
  for (const relay of relays) await relay.said("ready");
});

test("an export and an import wait out more refusals than they have retries, and go on", async () => {
  const [from, to] = [await newUser({ gateway }), await newUser({ gateway })];
  await from.teach(trace(), "Guard the coupon.");
  const left = { "/api/me": 1, "/api/transfer/backup": 4, "/api/transfer/restore": 4 };
  const origin = await limitedDoor((path) => left[path] > 0 && left[path]-- > 0);
  const file = join(scratch(), "backup.jsonl");

  for (const [command, { key }] of Object.entries({ export: from, import: to })) {
    const { code, stderr } = await machine(key, origin).run(scratch(), command, file);
    expect(code, stderr).toBe(0);
  }
  expect(Object.values(left)).toEqual([0, 0, 0]);
  expect(await to.lookup(trace(), { project: "default" })).toMatchObject({ fix: { text: "Guard the coupon." } });
});

test("the bridge tells its agent to try again, the hook is silent, and commands say why", async () => {
  const [origin, root] = [await limitedDoor((path) => path !== "/health"), repository()];
  const { agent, env, run } = machine((await newUser({ gateway })).key, origin);

  const error = await (await agent(root)).fail("lookup_error", { errorText: trace() });
  expect(error).toMatchObject({
    code: "rate_limited",
    retryable: true,
    message: expect.stringContaining("Try again in"),
  });

  const hook = await runCli(["hook"], { env, stdin: JSON.stringify(failure(root, trace())) });
  expect(hook).toMatchObject({ code: 0, stdout: "" });
  const ran = await run(root, "run", "--", "node", "-e", "console.error('Error: no stock'); process.exit(7)");
  expect(ran).toMatchObject({ code: 7, stderr: expect.stringContaining("no stock") });
  expect(await run(root, "project", "list")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("over its limit"),
  });
});
