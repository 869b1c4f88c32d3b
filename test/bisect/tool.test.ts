import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Checkout } from "../../src/relay/checkout.ts";
import { Grants } from "../../src/relay/grants/grants.ts";
import { bisect } from "../../src/relay/operations/bisect.ts";
import { openRoot } from "../../src/relay/root.ts";
import { developer } from "../proof/support.ts";
import { scratch } from "../support/projects.ts";
import { BROKEN, check, project, WORKING } from "./support.ts";

const command = "node check.mjs";

test("debug_bisect runs only a granted command, and never the code of a branch that good names", async () => {
  const shop = project();
  const mark = join(scratch(), "ran");
  shop.git("checkout", "-b", "stranger");
  shop.commit({ "check.mjs": check(`fs.writeFileSync("${mark}", "");`) });
  shop.git("checkout", "-");
  const sha = shop.commit(BROKEN, "Subtract");
  const dev = await developer({ root: shop.root, command });

  expect(await dev.call("debug_bisect", { command, good: "stranger" })).toMatchObject({
    verdict: "commit",
    commit: { sha, author: "Test", subject: "Subtract" },
    diff: expect.stringContaining("+export const sum = (a, b) => a - b;\n"),
    notes: [expect.stringContaining("HEAD does not descend from stranger")],
  });
  expect(existsSync(mark)).toBe(false);
  expect(await dev.fail("debug_bisect", { command: "node other.mjs" })).toMatchObject({ code: "refused" });
});

test("an edit outside the served folder is named, and the failure is not called old", async () => {
  const shop = project({ ...WORKING, "app/check.mjs": check().replace("./src", "../src") });
  shop.edit(BROKEN);
  const dev = await developer({ root: join(shop.root, "app"), command });
  expect(await dev.call("debug_bisect", { command })).toMatchObject({
    verdict: "unknown",
    reason: expect.stringContaining("Files outside the served folder changed"),
  });
});

test("long work answers pending with its progress, and starts from the commit that CI saw pass", async () => {
  const shop = project({ ...WORKING, ...BROKEN });
  const passed = shop.commit({ "notes.txt": "1\n" });
  shop.fill(1);
  vi.stubEnv("DEJABUG_CONFIG_PATH", shop.env.DEJABUG_CONFIG_PATH);
  const root = await openRoot(shop.root);
  const checkout = new Checkout(root, await Grants.from(root, { allowRun: [command] }), () => {});
  onTestFinished(async () => {
    await checkout.close();
    vi.unstubAllEnvs();
  });

  const passedAt = ["f".repeat(40), passed].map((commit) => ({ commit, match: "command" }));
  const progress: string[] = [];
  for (;;) {
    const { output } = await bisect(checkout, { command, passedAt, waitMs: 20 });
    if (output.status !== "pending") {
      expect(output).toMatchObject({ verdict: "environment", reason: expect.stringContaining("passed for CI") });
      break;
    }
    progress.push(output.progress);
  }
  expect(progress).toContainEqual(expect.stringMatching(/^Run \d+, on commit \w{10}: /));
});
