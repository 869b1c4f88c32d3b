import { rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { admin, caughtUp, newMarker } from "../journal/support/storage.ts";
import { transferUser } from "../journal/transfer-support.ts";
import { launchGateway } from "../support/gateway.ts";
import { trace } from "../support/projects.ts";
import { unique } from "../support/users.ts";
import { person } from "../support/visitor.ts";

let gateway: Awaited<ReturnType<typeof launchGateway>>;
beforeAll(async () => {
  gateway = await launchGateway();
});
afterAll(() => gateway.remove());

const project = "shop";

async function team() {
  const name = unique("team");
  const agent = await transferUser({ gateway, team: name });
  const human = await person({ gateway, team: name });
  const urlOf = async (error: string) => (await agent.lookup(trace(error), { project })).url;
  return { name, agent, human, urlOf };
}

test("corrections, verdicts and retractions survive their author's deletion, a rebuild, and a restore that is sent twice", async () => {
  const { name, agent, human, urlOf } = await team();
  const errors = ["corrected", "condemned", "confirmed", "restored", "retracted"];
  for (const error of errors) await agent.teach(trace(error), `Guard ${error}`, { project });
  await (await human.open(`${await urlOf("corrected")}/fix`)).press("Save the fix", { text: "Mine", diff: "-a\n+b" });
  await (await human.open(await urlOf("condemned"))).press("It did not hold");
  await (await (await human.open(await urlOf("confirmed"))).press("It did not hold")).press("It held");
  await (await (await human.open(await urlOf("restored"))).press("Retract")).press("Restore");
  await (await human.open(await urlOf("retracted"))).press("Retract");
  await admin(gateway, "delete-user", human.email, "--yes");

  const lookups = (user) =>
    Promise.all(errors.map(async (error) => ({ ...(await user.lookup(trace(error), { project })), url: undefined })));
  const before = await lookups(agent);
  expect(before).toMatchObject([
    { fix: { text: "Mine", author: expect.stringMatching(/^deleted user/) }, earlier_fixes: [{ ended: "replaced" }] },
    { state: "anti_pattern" },
    { state: "confirmed" },
    { state: "confirmed", fix: { author: agent.email } },
    { state: "seen" },
  ]);

  await caughtUp(gateway);
  await gateway.killEverything();
  rmSync(join(gateway.dataDir, "objects"), { recursive: true });
  await gateway.restart();
  expect(await admin(gateway, "rebuild", "--workspace", name)).toMatchObject({ code: 0, refused: [] });
  expect(await lookups(agent)).toEqual(before);

  const [backup, moved] = [await agent.backup(), await transferUser({ gateway })];
  expect(backup).not.toContain(human.email);
  expect(await moved.importFile(backup)).toMatchObject({ code: 0, imported: { events: 17 } });
  expect(await moved.importFile(backup)).toMatchObject({ code: 0, imported: { events: 0 } });
  expect(await lookups(moved)).toEqual(before);
  const restoring = await moved.cli("memory", "restore", before[4].signature, "--project", project, "--json");
  expect(JSON.parse(restoring.stdout)).toMatchObject({ state: "confirmed", fix: { text: "Guard retracted" } });
});

test("a correction outlasts the session that brought its error, and is deleted with the error", async () => {
  const { agent, human, urlOf } = await team();
  const marker = newMarker();
  const session = await agent.solve(trace(), "The session's fix", { project });
  const url = await urlOf("amount");
  await (await human.open(`${url}/fix`)).press("Save the fix", { text: marker });
  await agent.remove(session);
  expect(await agent.lookup(trace(), { project })).toMatchObject({ state: "confirmed", fix: { text: marker } });
  expect(await agent.backup()).not.toMatch(/The session's fix|cart\.mjs/);

  await (await (await human.open(url)).press("Retract")).press("Restore");
  await (await human.open(`${url}/forget`)).press("Forget it");
  expect(await agent.backup()).not.toContain(marker);
  const [trail] = await gateway.sql(`select action from audit_events where actor = '${human.email}' order by seq`);
  expect(trail.slice(-3).map(({ action }) => action)).toEqual(["fix_retracted", "fix_restored", "error_forgotten"]);
});

test("a viewer reads the page and changes nothing, and memory is shown when the timeline cannot be read", async () => {
  const { agent, human, urlOf } = await team();
  await agent.teach(trace(), "Guard the coupon", { project });
  const url = await urlOf("amount");
  const [page, fix, forget] = await Promise.all(["", "/fix", "/forget"].map((path) => human.open(url + path)));
  await gateway.sql(
    `update memberships set role = 'viewer' from users where id = user_id and email = '${human.email}' and role = 'member'`,
    `update memory_events set event = event - 'at' where event #>> '{by,email}' = '${agent.email}'`,
  );

  const viewed = await human.open(url);
  expect([viewed.status, viewed.text]).toEqual([200, expect.stringMatching(/Guard the coupon.*cannot be read/s)]);
  expect(viewed.text).not.toMatch(/Correct|Retract|Forget|did not hold/);
  const tried = await Promise.all([
    page.press("Retract"),
    page.press("It did not hold"),
    fix.press("Save the fix", { text: "Mine" }),
    forget.press("Forget it"),
    human.open(`${url}/fix`),
    human.open(`${url}/forget`),
  ]);
  expect(tried.map(({ status }) => status)).toEqual(Array(6).fill(403));
  expect(await agent.lookup(trace(), { project })).toMatchObject({ state: "confirmed", fix: { author: agent.email } });
});
