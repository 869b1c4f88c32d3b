import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FIXED, PATCH } from "../proof/support.ts";
import { clone, failureOf, repository, write } from "../support/projects.ts";
import { newUser } from "../support/users.ts";
import { failure, success } from "./events.ts";
import { machine, silent } from "./support.ts";

const RUN = ["run", "--", "node", "main.mjs"];
const LEARNED = { ...silent("Learned the fix"), told: expect.stringMatching(/src\/cart\.mjs.*memory retract/s) };

async function learner() {
  const [dev, root] = [await newUser(), repository()];
  const [here, error] = [await machine(dev, { learn: true }), failureOf(root)];
  const stored = async () => JSON.parse((await here.dejabug(root, ["memory", "show", "--json"], error)).stdout);
  return { ...here, dev, root, error, stored };
}

test("fail, edit, pass stores the exact diff, which a clone is then shown", async () => {
  const { hook, root, error, stored, sent } = await learner();
  const copy = clone(root);
  expect(await hook(failure(root, error, { command: "node main.mjs 2>&1" }))).toEqual(silent("has no fix"));
  expect(await stored()).toMatchObject({ state: "seen", seen_count: 1 });
  write(root, FIXED);
  expect(await hook(success(root, "5"))).toEqual(LEARNED);
  expect(await stored()).toMatchObject({
    state: "confirmed",
    fix: { evidence: "observed", diff: PATCH, command: "node main.mjs" },
  });

  sent.length = 0;
  expect(await hook(success(root, "5"))).toEqual(silent("not seen failing"));
  expect(sent).toEqual([]);
  expect((await hook(failure(copy, error))).context).toMatch(/observed by .* Its diff applies/);
  expect(await stored()).toMatchObject({ state: "confirmed", seen_count: 2 });
});

test("the hook and `dejabug run` each finish what the other began", async () => {
  const first = await learner();
  await first.hook(failure(first.root, first.error));
  expect((await first.dejabug(write(first.root, FIXED), RUN)).stderr).toContain("Learned the fix");

  const second = await learner();
  await second.dejabug(second.root, RUN);
  expect(await second.hook(success(write(second.root, FIXED), "5"))).toEqual(LEARNED);
});

test.for([
  ["cd src && node ../main.mjs", "src", "cd src && node ../main.mjs"],
  ["cd src && node ../main.mjs", "src", "node ../main.mjs"],
  ["npm run build && node main.mjs", "", "npm run build && node main.mjs 2>&1"],
])("`%s` is settled from ./%s by `%s`", async ([failed, folder, passed]) => {
  const { hook, root, error } = await learner();
  await hook(failure(root, error, { command: failed }));
  expect(await hook(success(join(write(root, FIXED), folder), "5", { command: passed }))).toEqual(LEARNED);
});

test("only a real pass of the same command proves a fix", async () => {
  const { hook, root, error, stored } = await learner();
  const piped = "node main.mjs | tail";
  await hook(failure(root, error));
  await hook(failure(root, error, { command: piped }));
  write(root, FIXED);
  for (const [event, why] of [
    [success(root, "5", { command: piped }), "proves no pass"],
    [success(root, "5", { command: "node main.mjs || true" }), "proves no pass"],
    [success(root, "", { command: "node main.mjs &" }), "proves no pass"],
    [success(root, "", { tool_input: { command: "node main.mjs", run_in_background: true } }), "background"],
    [success(root, "", { response: { backgroundTaskId: "b1" } }), "background"],
    [success(root, "", { response: { interrupted: true } }), "interrupted"],
    [success(root, "5", { command: "node other.mjs" }), "not seen failing"],
    [success(root, error), "still prints the error"],
  ] as const) {
    expect(await hook(event), JSON.stringify(event)).toEqual(silent(why));
  }
  expect(await stored()).toMatchObject({ state: "seen" });
  expect(await hook(success(root, "5"))).toEqual(LEARNED);
});

test("CI, a hidden failure and output with no error in it are only looked up", async () => {
  const { hook, root, error, sent } = await learner();
  await hook(failure(root, error), { CI: "true" });
  await hook(success(root, error, { command: "node main.mjs 2>&1 | tail" }));
  await hook(failure(root, "inactive", { command: "systemctl is-active db", code: 3 }));
  expect(await hook(success(write(root, FIXED), "5"))).toEqual(silent("not seen failing"));
  expect(sent.map(({ path }) => path)).toEqual(Array(3).fill("/api/memory/lookup"));
});

test("a secret in the command line or in the fix does not leave", async () => {
  const { hook, root, error, sent } = await learner();
  const secret = `ghp_${"a1B2".repeat(9)}`;
  const command = `GITHUB_TOKEN=${secret} node main.mjs`;
  await hook(failure(root, error, { command }));
  write(root, { "src/cart.mjs": `${FIXED["src/cart.mjs"]}const token = "${secret}";\n` });
  expect(await hook(success(root, "5", { command }))).toEqual(LEARNED);
  expect(JSON.stringify(sent)).not.toContain(secret);
  expect((await hook(failure(root, error), { CI: "1" })).context).toContain("has it already");
});

test("a fix that could not be sent goes with the next pass, under the key that replaces a revoked one", async () => {
  const { hook, root, error, stored, env } = await learner();
  const config = readFileSync(env.DEJABUG_CONFIG_PATH, "utf8");
  writeFileSync(env.DEJABUG_CONFIG_PATH, JSON.stringify({ ...JSON.parse(config), api_key: "revoked" }));
  await hook(failure(root, error));
  expect(await hook(success(write(root, FIXED), "5"))).toEqual({
    ...silent("key"),
    told: expect.stringContaining("is kept"),
  });
  writeFileSync(env.DEJABUG_CONFIG_PATH, config);
  expect(await hook(success(root, "5"))).toEqual(LEARNED);
  expect(await stored()).toMatchObject({ fix: { diff: PATCH } });
});
