import { expect, onTestFinished, test } from "vitest";
import { oauthAt } from "../accounts/support/oauth.ts";
import { runCli } from "../support/cli.ts";
import { launchGateway } from "../support/gateway.ts";
import { repository, trace } from "../support/projects.ts";
import { newUser } from "../support/users.ts";
import { asOperator, person } from "../support/visitor.ts";

const refused = (words: string) => ({ error: { code: "refused", message: expect.stringContaining(words) } });

// One test, since the rows go in by SQL and the embedded database restarts for that.
test("teams, invitations, keys and projects are refused past their numbers", async () => {
  const gateway = await launchGateway();
  onTestFinished(gateway.remove);
  const oauth = oauthAt(gateway.url);
  const full = await oauth.login(await person({ gateway, email: "full@example.com" }));
  const other = await oauth.login(await person({ gateway, team: "other" }));
  const each = (count: number) =>
    `from generate_series(1, ${count}) n, users u join workspaces own on own.owner_id = u.id where email = '${full.email}'`;
  await gateway.sql(
    `insert into workspaces (id, kind, slug) select 'ws_' || n, 'team', 't' || n ${each(500)}`,
    `insert into memberships select 'ws_' || n, u.id, case when n <= 50 then 'owner' else 'member' end ${each(500)}`,
    `insert into invitations select n, 'ws_1', n || '@example.com', 'member', u.id, now() + interval '1 day' ${each(500)}`,
    `insert into api_keys (id, workspace_id, user_id, hash, scopes) select 'key_' || n, own.id, u.id, n, '{relay}' ${each(499)}`,
    `insert into projects (workspace_id, id, name, aliases, seq, created_at) select own.id, 'prj_' || lpad(n::text, 20, '0'), 'p' || n, array['name:p' || n], n, now() ${each(5_000)}`,
  );

  expect(await full.api("/teams", { team: "more" })).toMatchObject(refused("can own 50 teams"));
  expect(await full.api("/teams/t1/invite", { email: other.email })).toMatchObject(refused("500 open invitations"));
  expect(await full.api("/keys", { scopes: ["relay"] })).toMatchObject(refused("can hold 500 keys"));

  const { url } = await other.api("/teams/other/invite", { email: full.email });
  expect((await (await full.open(url)).press("Join")).text).toContain("can join 500 teams");

  expect((await asOperator("/rebuild/gate", { workspace: full.email }, gateway)).projects).toHaveLength(5_000);
  const dev = await newUser({ gateway, email: full.email });
  expect(await dev.fail("debug_error", { errorText: trace(), project: "new" })).toMatchObject({
    code: "limit_reached",
    message: expect.stringContaining("5000 projects"),
  });
  const env = { DEJABUG_API_BASE: gateway.url, DEJABUG_API_KEY: dev.key };
  expect((await runCli(["relay", "--root", repository()], { env })).stderr).toContain("5000 projects");
  expect((await dev.debug(trace(), { project: "p1" })).project).toBe("p1");
});
