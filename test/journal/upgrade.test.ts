import { join } from "node:path";
import { expect, test } from "vitest";
import { REPOSITORY } from "../support/cli.ts";
import { dataFolderOf, readJson, startOn } from "./support/released.ts";
import { admin } from "./support/storage.ts";
import { journalUser } from "./support.ts";

test("what 0.2.0 stored is recalled, and takes journal writes as its first calls, before and after a rebuild", async () => {
  const fixture = join(REPOSITORY, "test/fixtures/released/0.2.0");
  const { reported, session } = readJson(fixture, "errors.json");
  const gateway = await startOn(await dataFolderOf(fixture, 12));
  const dev = await journalUser({ gateway, email: "second@example.com", team: "acme" });
  const shop = { project: "shop" };

  // The session's row still has its old signature when this call reads it.
  await dev.call("add_fix", { session_id: session.session, description: "Added after the upgrade", worked: true });
  await dev.remove(await dev.solve(reported.errorText, "A later fix", shop));

  const expectWhole = async () => {
    expect(await dev.lookup(reported.errorText, shop)).toMatchObject(reported.answer);
    expect(await dev.lookup(session.errorText, shop)).toMatchObject({
      fix: { text: "Added after the upgrade" },
      other_fixes: [{ text: session.answer.fix.text }],
    });
    expect((await dev.recall("tax table", shop))[0]).toMatchObject({ fix: { text: "Load the tax table first" } });
  };
  await expectWhole();
  expect(await admin(gateway, "rebuild")).toMatchObject({ code: 0, refused: [] });
  await expectWhole();
});
