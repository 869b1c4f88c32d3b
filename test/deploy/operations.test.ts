import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { asAccounts } from "../../src/db/transaction.ts";
import { readInstance } from "../../src/host/instance.ts";
import { runCli } from "../support/cli.ts";
import { launchGateway } from "../support/gateway.ts";
import { listen } from "../support/listen.ts";
import { asSuperuser, SERVER_URL, scratchDatabase } from "../support/scratch-database.ts";
import { newUser, unique } from "../support/users.ts";
import { person } from "../support/visitor.ts";

const ERROR = "TypeError: zebraCrossing is not a function";

describe.runIf(SERVER_URL)("a running gateway (needs the Postgres server of `npm run suite -- deploy`)", () => {
  let gateway: Awaited<ReturnType<typeof launchGateway>>;
  beforeAll(async () => {
    gateway = await launchGateway();
  });
  afterAll(() => gateway.remove());

  const logText = () => readFileSync(join(gateway.dataDir, "gateway.log"), "utf8");
  const linesOf = (response: Response) =>
    (logText().match(/\{"event".*\}/g) ?? [])
      .map((line) => JSON.parse(line))
      .filter(({ request }) => request === response.headers.get("X-Request-Id"));
  async function asAdmin(path: string, body?: object) {
    const headers = { Authorization: `Bearer ${(await readInstance(gateway.dataDir)).adminToken}` };
    return fetch(gateway.url + path, { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) });
  }
  const backlogs = async () =>
    JSON.parse((await runCli(["admin", "outbox", "--data", gateway.dataDir, "--json"])).stdout).backlogs;

  test("logs a tool call and a refusal under their request ids, without the caller's text", async () => {
    const { headers } = await newUser({ gateway });
    const params = { name: "debug_error", arguments: { errorText: ERROR } };
    const called = await fetch(`${gateway.url}/mcp`, {
      method: "POST",
      headers: { ...headers, "Content-Type": "application/json", Accept: "application/json, text/event-stream" },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }),
    });
    await called.text();
    await expect.poll(() => linesOf(called)).toMatchObject([{ event: "tool_call", outcome: "ok" }]);

    const refused = await fetch(`${gateway.url}/api/zebra?q=zebra`, { headers: { "X-Request-Id": "zebra" } });
    await expect
      .poll(() => linesOf(refused))
      .toMatchObject([{ event: "request_failed", route: "/api/*", status: 401, code: "unauthorized" }]);
    expect(logText()).not.toContain("zebra");
  });

  test("an internal error names the request id of its defect", async () => {
    await gateway.sql("alter table users add constraint broken check (false) not valid");
    const response = await asAdmin("/admin/users", { email: "zebra@example.com" });
    await gateway.sql("alter table users drop constraint broken");
    expect((await response.json()).error.message).toContain(response.headers.get("X-Request-Id"));
    await expect.poll(() => linesOf(response)).toMatchObject([{ event: "defect" }, { status: 500 }]);
    expect(logText()).not.toContain("zebra");
  });

  test("a defect that the error page can do without is logged under the page's request id", async () => {
    const team = unique("team");
    const [dev, human] = [await newUser({ gateway, team }), await person({ gateway, team })];
    await dev.teach(ERROR, "Import it.");
    const { url } = await dev.lookup(ERROR);
    await gateway.sql("create policy broken on journal_sessions as restrictive for select using (1 / 0 = 1)");
    const page = await human.open(url);
    await gateway.sql("drop policy broken on journal_sessions");
    expect(page.status).toBe(200);
    await expect.poll(logText).toContain("error page");
    expect(linesOf(page)).toMatchObject([{ event: "defect", where: "error page" }]);
  });

  test("with Postgres down it is healthy and not ready, and only an operator may ask which", async () => {
    expect(await (await asAdmin("/admin/ready")).json()).toEqual({ status: "ready", has_users: true });
    onTestFinished(await gateway.stopDatabase());
    expect((await fetch(`${gateway.url}/health`)).status).toBe(200);
    expect((await fetch(`${gateway.url}/admin/ready`)).status).toBe(401);
    expect((await asAdmin("/admin/ready")).status).toBe(503);
  });

  test("runs nothing as a role that bypasses row-level security, and shows the lag until that is mended", async () => {
    const dev = await newUser({ gateway });
    await dev.teach(ERROR, "Import it.");
    await expect.poll(backlogs).toEqual([]);
    const other = await scratchDatabase();
    const mend = () => asSuperuser("alter role dejabug_tenant nobypassrls");
    onTestFinished(async () => void (await Promise.all([mend(), other.drop()])));

    await asSuperuser("alter role dejabug_tenant bypassrls");
    const ready = await asAdmin("/admin/ready");
    expect([ready.status, (await ready.json()).error.message]).toEqual([503, expect.stringContaining("NOBYPASSRLS")]);
    const started = await runCli(["gateway", "--port", "0", "--data", join(gateway.dataDir, "other")], {
      env: { DATABASE_URL: other.url },
    });
    expect(started).toMatchObject({ code: 1, stderr: expect.stringContaining("dejabug_tenant bypasses") });

    await dev.debug("RangeError: too far");
    const [backlog] = await backlogs();
    expect(backlog).toMatchObject({ waiting: 1, parked: 0 });
    expect(backlog.lag_ms).toBeGreaterThan(0);
    expect((await (await asAdmin("/admin/outbox", { after: backlog.workspace })).json()).backlogs).toEqual([]);

    await mend();
    await expect.poll(backlogs).toEqual([]);
  });
});

test.each([
  [413, "too_large"],
  [507, "too_large"],
  [500, "unavailable"],
])("Neon's status %i is %s", async (status, code) => {
  const server = createServer((_, response) => response.writeHead(status).end('{"message":"no","code":""}'));
  const settings = {
    DATABASE_URL: "postgres://a:b@127.0.0.1/c",
    DATABASE_HTTP_ENDPOINT: `http://127.0.0.1:${await listen(server)}/sql`,
  };
  await expect(asAccounts(settings, () => [])).rejects.toMatchObject({ code });
});
