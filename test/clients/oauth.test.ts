import { afterAll, expect, test } from "vitest";
import { launchGateway } from "../support/gateway.ts";
import { trace } from "../support/projects.ts";
import { newUser, unique } from "../support/users.ts";
import { person } from "../support/visitor.ts";
import { claudeCode } from "./claude-code.ts";
import { codex } from "./codex.ts";

// Both clients would name their documents on the internet, which cannot be reached from here.
const gateway = await launchGateway({ DEJABUG_CLIENT_DOCUMENTS: "off" });
afterAll(gateway.remove);

test.for([
  ["Claude Code", claudeCode],
  ["Codex", codex],
])("%s signs in from the URL alone, and gives its model the team's fix", async ([, setUpClient], context) => {
  const client = setUpClient(context);
  const [team, fix] = [unique("team"), unique("Guard the coupon")];
  await (await newUser({ gateway, team })).teach(trace(), fix);
  const user = await person({ gateway, team });

  const login = await client.startLogin(`${gateway.url}/mcp`);
  await login.said("code_challenge");
  // A terminal's link escape ends the address with a control character.
  const consent = await user.open(/http:[!-~]+authorize[!-~]+/.exec(login.printed.stdout)[0]);
  await fetch((await consent.press("Allow", { workspace: team })).leftFor);
  expect((await login.ended).code).toBe(0);

  expect(await client.callTool("lookup_error", { errorText: trace() })).toContain(fix);
});
