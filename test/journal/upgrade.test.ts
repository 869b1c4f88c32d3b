import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { recognise } from "../../src/core/errors/recognise.ts";
import { rowsOf } from "../dashboard/lists-support.ts";
import { REPOSITORY, runCli } from "../support/cli.ts";
import { trace } from "../support/projects.ts";
import { person } from "../support/visitor.ts";
import { dataFolderOf, readJson, startOn } from "./support/released.ts";
import { admin } from "./support/storage.ts";
import { journalUser } from "./support.ts";

test("what 0.1.0 stored answers as it did, takes part in the journal, and survives a rebuild", async () => {
  const fixture = join(REPOSITORY, "test/fixtures/released/0.1.0");
  const dataDir = await dataFolderOf(fixture, 6);
  const gateway = await startOn(dataDir);
  const dev = await journalUser({ gateway, email: "second@example.com", team: "acme" });
  const shop = { project: "shop" };
  const answersAsItDid = async () => {
    for (const { errorText, answer } of readJson(fixture, "lookups.json"))
      expect(await dev.lookup(errorText, shop)).toMatchObject(answer);
    expect((await runCli(["admin", "limit", "acme", "--data", dataDir])).stdout).toMatch(/daily +500/);
  };

  const reader = await person({ gateway, team: "acme" });
  const isListed = async () => {
    expect(rowsOf(await reader.open("/w/acme/errors"))).toHaveLength(6);
    for (const { errorText, answer } of readJson(fixture, "lookups.json")) {
      if (answer.state === "unseen") continue;
      const { html } = await reader.open(`/w/acme/errors?state=${answer.state}`);
      expect(html).toContain(encodeURIComponent(recognise(errorText).errors[0].signature));
    }
  };

  await isListed();
  await answersAsItDid();
  expect(await dev.recall("tax table", shop)).toMatchObject([{ fix: { text: "Load the tax table first" } }]);
  expect(await dev.call("debug_patterns", shop)).toMatchObject({ telemetry: { encounters: 9, errors: 6 } });
  await dev.remove(await dev.solve(trace("rate"), "A later fix", shop));
  await answersAsItDid();

  const isRebuilt = async () => {
    expect(await admin(gateway, "rebuild")).toMatchObject({ code: 0, refused: [] });
    await answersAsItDid();
    await isListed();
    expect(await dev.recall("tax table", shop)).toMatchObject([{ fix: { text: "Load the tax table first" } }]);
  };
  await isRebuilt();
  await gateway.stop();
  rmSync(join(dataDir, "objects"), { recursive: true });
  await startOn(dataDir, new URL(gateway.url).port);
  await isRebuilt();
});
