import { setTimeout as sleep } from "node:timers/promises";
import { expect, inject, test } from "vitest";
import { readInstance } from "../../src/host/instance.ts";
import { runCli } from "../support/cli.ts";
import { repository, scratch, trace } from "../support/projects.ts";
import { newUser, unique } from "../support/users.ts";

const { url, dataDir } = inject("gateway");

const admin = (...args: string[]) => runCli(["admin", ...args, "--data", dataDir]);
const json = async (...args: string[]) => JSON.parse((await admin(...args, "--json")).stdout);

test("add-user makes what is missing, once, and a new key each time", async () => {
  const [first, second, team] = [`${unique("a")}@example.com`, `${unique("b")}@example.com`, unique("team")];
  const keys = await Promise.all([first, first.toUpperCase()].map((email) => json("add-user", email, "--team", team)));
  await json("add-user", second, "--team", team);

  expect(keys[0].api_key).not.toBe(keys[1].api_key);
  expect((await json("users")).users.filter(({ email }) => [first, second].includes(email))).toMatchObject([
    { email: first, team, role: "owner" },
    { email: first, team: null, role: "owner" },
    { email: second, team, role: "member" },
    { email: second, team: null, role: "owner" },
  ]);
  const listed = (await admin("keys")).stdout;
  expect(listed).toContain(keys[0].key_id);
  expect(listed).not.toContain(keys[0].api_key);
});

test("a revoked key stops within 5 s and its relay closes, while the user's other key goes on", async () => {
  const dev = await newUser();
  const other = await newUser({ email: dev.email });
  const [relay] = [await dev.relay(repository()), await other.relay(repository({ name: "kept" }))];
  await dev.lookup(trace(), { project: "shop" });

  expect(await json("revoke-key", dev.key)).toEqual({ revoked: dev.keyId });
  const promised = sleep(5_000);
  expect(await relay.ended).toMatchObject({ code: 1, stderr: expect.stringContaining("revoked") });
  await promised;
  await expect(dev.lookup(trace())).rejects.toThrow(/revoked|401/);
  expect((await other.call("read_file", { path: "main.mjs" })).project).toBe("kept");
  expect((await json("keys")).keys.find(({ id }) => id === dev.keyId).revoked_at).toBeTruthy();
  expect(await json("revoke-key", dev.keyId)).toEqual({ revoked: dev.keyId });
});

test("a gateway elsewhere is reached by its address and admin token", async () => {
  const env = { DEJABUG_API_BASE: `${url}/mcp`, DEJABUG_ADMIN_TOKEN: (await readInstance(dataDir)).adminToken };
  expect((await runCli(["admin", "users"], { env })).stdout).toContain("owner@localhost");
});

test.each([
  [["add-user", "nobody"], "email: expected an address"],
  [["add-user", "a@example.com", "--team", "two words"], "team: expected"],
  [["add-user", "a@example.com", "--scopes", "everything"], "memory:read"],
  [["revoke-key", "key_missing"], "no such key"],
])("%j names the cause", async (args, cause) => {
  expect(await admin(...args)).toEqual({ code: 1, stdout: "", stderr: expect.stringContaining(cause) });
});

test("with no gateway on the folder, it says so", async () => {
  expect((await runCli(["admin", "users", "--data", scratch()])).stderr).toContain("No gateway is running");
});
