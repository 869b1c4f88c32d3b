import { expect, onTestFinished, test } from "vitest";
import { admin } from "../journal/support/storage.ts";
import { launchGateway } from "../support/gateway.ts";
import { trace } from "../support/projects.ts";
import { newUser } from "../support/users.ts";
import { asOperator } from "../support/visitor.ts";

test("the operator's list of backlogs goes on past its first page of 500 objects", async () => {
  const gateway = await launchGateway();
  onTestFinished(gateway.remove);
  const devs = [await newUser({ gateway }), await newUser({ gateway })];
  const theirs = `select w.id from workspaces w join users u on u.id = w.owner_id
    where email in ('${devs[0].email}', '${devs[1].email}')`;
  const [rows] = await gateway.sql(
    `${theirs} order by w.id collate "C"`,
    // These sort between the two.
    `insert into workspaces (id, kind, slug)
      select (${theirs} order by w.id collate "C" limit 1) || n, 'team', 't' || n from generate_series(1, 500) n`,
    "alter table debug_logs add constraint picky check (headline not like '%poison%')",
  );
  const [first, second] = rows.map(({ id }) => ({ workspace: id, waiting: 0, parked: 1 }));
  for (const dev of devs) await dev.debug(trace("poison"));

  await expect.poll(() => admin(gateway, "outbox"), { timeout: 120_000 }).toMatchObject({ backlogs: [first, second] });
  expect(await asOperator("/outbox", {}, gateway)).toMatchObject({
    backlogs: [first],
    next: expect.any(String),
  });
});
