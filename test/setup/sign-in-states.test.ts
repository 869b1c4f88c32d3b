import { expect, inject, test } from "vitest";
import { write } from "../support/projects.ts";
import { newUser, unique } from "../support/users.ts";
import { asOperator, person } from "../support/visitor.ts";
import { machine } from "./machine.ts";

const { url } = inject("gateway");
const CONFIG = ".dejabug/config.json";

test("status and login agree after a key is revoked, the user leaves the team, and the sign-in ends", async () => {
  const team = unique("team");
  await newUser({ team });
  const [dev, user] = [machine(), await person({ team })];
  const signIn = async () => {
    const command = dev.start(["login", url, "--no-browser"]);
    await command.said("Waiting");
    await (await user.open(/http\S+/.exec(command.printed.stdout)[0])).press("Allow");
    expect((await command.ended).code).toBe(0);
  };
  const statusError = () => expect.poll(async () => (await dev.run(["status"])).stderr, { interval: 700 });
  await signIn();
  await dev.succeed(["workspace", "use", team]);

  const { api_key, team_keys } = dev.settings(CONFIG);
  for (const key of [api_key, team_keys[team]]) await asOperator("/revoke-key", { key });
  await statusError().toContain("Run `dejabug login`");
  expect(await dev.succeed(["login"])).toMatch(/private workspace.*replaced.*team-.*replaced.*You are signed in/s);
  expect(await dev.json(["status"])).toMatchObject({ workspace: team, sign_in_ended: false });

  await dev.succeed(["team", "leave", team]);
  await statusError().toContain(`no longer in the team ${team}`);
  expect(await dev.succeed(["login"])).toContain(`no longer in the team ${team}`);
  await statusError().toContain(`no longer in the team ${team}`);
  await dev.succeed(["workspace", "use", "private"]);

  const stored = dev.settings(CONFIG);
  write(dev.home, {
    [CONFIG]: JSON.stringify({ ...stored, login: { ...stored.login, refresh_token: "ended", expires_at: 0 } }),
  });
  expect(await dev.succeed(["status"])).toContain("It has ended");
  write(dev.home, { [CONFIG]: JSON.stringify(stored) });
  const { clients } = await dev.json(["client", "list"]);
  await dev.succeed(["client", "revoke", clients[0].id]);
  await statusError().toContain("Run `dejabug login`");
  await signIn();
  expect(await dev.json(["status"])).toMatchObject({ workspace: "private", sign_in_ended: false });
});
