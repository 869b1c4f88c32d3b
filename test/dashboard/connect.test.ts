import { spawn } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { oauthAt } from "../accounts/support/oauth.ts";
import { machine } from "../bridge/support.ts";
import { watch } from "../support/cli.ts";
import { failureOf, repository, SHOP, write } from "../support/projects.ts";
import { newUser, unique } from "../support/users.ts";
import { PASSWORD, person, visitor } from "../support/visitor.ts";
import { expectUsable, inChromium, member } from "./support.ts";

test("the steps of a new team tick themselves off as they happen", async (context) => {
  const [dev, team] = [await person(), unique("team")];
  await (await dev.open("/account")).press("Create team", { team });
  const shown = async () => (await dev.open(`/w/${team}/connect`)).text;
  expect(await shown()).toContain("0 of 5 done");
  expect(await shown()).toContain(`dejabug setup ${dev.gateway.url}\ndejabug workspace use ${team}`);
  const page = await inChromium(context, dev);
  await page.goto(`/w/${team}/connect`);
  await page.getByText("ChatGPT", { exact: true }).click();
  await expectUsable(page, "connect-empty");

  await oauthAt().connect(dev, { consent: { workspace: team } });
  expect(await shown()).toMatch(/1 of 5 done.*Done: Test app/s);
  const agent = await newUser({ team, email: dev.email });
  const root = repository();
  const relay = await agent.relay(root);
  expect(await shown()).toContain("Done: 1 relay online");
  const answer = await agent.debug(failureOf(root));
  await relay.stop();
  await expect.poll(shown).toMatch(/3 of 5 done.*a relay has connected.*an error is in memory/s);
  await page.reload();
  await expectUsable(page, "connect");

  await agent.report(answer, "worked_modified", { finalFix: "Guard the coupon" });
  await expect.poll(shown).toContain("a fix is in memory");
  await page.goto(`/w/${team}`);
  await page.getByText("4 of 5 done").waitFor();
  await expectUsable(page, "overview-unfinished");
  await (await dev.open(`/w/${team}/settings`)).press("Invite", { email: "next@example.com" });
  expect((await dev.open(`/w/${team}`)).text).not.toContain("Get started");
  expect(await shown()).toContain("5 of 5 done");
  expect((await dev.open("/w/private/connect")).text).toContain("0 of 4 done");
});

test("a fix that a relay proved ticks its step too", async () => {
  const dev = await person();
  const agent = await newUser({ email: dev.email });
  const root = repository();
  await agent.relay(root, {}, ["--allow-run", "node main.mjs"]);
  write(root, { "src/cart.mjs": SHOP["src/cart.mjs"].replace("coupon.amount", "coupon?.amount") });
  expect((await agent.call("debug_verify", { command: "node main.mjs" })).verdict).toBe("verified");
  await expect.poll(async () => (await dev.open("/w/private/connect")).text).toContain("4 of 4 done");
});

async function inviteNewcomer(role: string) {
  const owner = await member();
  const settings = await owner.open(`${owner.home}/settings`);
  const invited = await settings.press("Invite", { email: `${unique("new")}@example.com`, role });
  const newcomer = { ...visitor(), gateway: owner.gateway };
  const invitation = await newcomer.open(/\/invitations\/[\da-f]{40}/.exec(invited.text)[0]);
  await invitation.press("Create account and join", { password: PASSWORD });
  return { newcomer, home: owner.home };
}

test("a newcomer to a team finishes Get started with the page's own commands", async (context) => {
  const { newcomer, home } = await inviteNewcomer("member");
  const shown = async () => (await newcomer.open(home)).text;
  const page = await inChromium(context, newcomer);
  await page.goto(home);
  const readCommands = (step: string) =>
    page.locator(".steps > li", { hasText: step }).locator("pre").first().textContent();

  const dev = machine();
  const project = repository({ name: "your-project", parent: dev.home });
  write(dev.home, { ".claude.json": "{}", ".npmrc": `prefix=${dev.home}\nupdate-notifier=false\naudit=false\n` });
  mkdirSync(join(dev.home, "bin"));
  for (const opener of ["xdg-open", "open"])
    writeFileSync(join(dev.home, "bin", opener), "#!/bin/sh\n", { mode: 0o755 });
  const env = {
    HOME: dev.home,
    DEJABUG_CONFIG_PATH: dev.config,
    PATH: join(dev.home, "bin") + delimiter + process.env.PATH,
  };
  const type = (commands: string) => {
    const shell = watch(spawn("sh", ["-ec", commands], { cwd: dev.home, env }));
    onTestFinished(() => void shell.child.kill("SIGKILL"));
    return shell;
  };

  const setup = type(await readCommands("Connect an agent"));
  await setup.said("Waiting");
  await (await newcomer.open(/Open (http\S+)/.exec(setup.printed.stdout)[1])).press("Allow");
  expect(await setup.ended).toMatchObject({ code: 0, stdout: expect.stringContaining("It works") });
  expect(await shown()).toContain("0 of 4 done");
  expect((await newcomer.open("/w/private")).text).toContain("0 of 4 done");

  await (await dev.agent(project)).call(/Call Dejabug's (\w+)/.exec(await shown())[1], {});
  expect(await shown()).toContain("2 of 4 done");

  expect(await type(await readCommands("Debug a first error")).ended).toMatchObject({ code: 0 });
  const [bug, command] = [join(dev.home, "dejabug-first-bug"), /say: “(.+?) fails/.exec(await shown())[1]];
  const agent = await dev.agent(bug);
  const { debug_log_id: debugLogId } = await agent.call("debug_error", {
    errorText: failureOf(bug),
    reproCommand: command,
  });
  await expect.poll(shown).toMatch(/3 of 4 done.*Latest errors/s);
  const coupons = readFileSync(join(bug, "coupons.mjs"), "utf8");
  write(bug, { "coupons.mjs": coupons.replace("code.trim()", "code.trim().toLowerCase()") });
  expect((await agent.call("debug_verify", { command, debugLogId })).verdict).toBe("verified");
  await expect.poll(async () => (await newcomer.open(`${home}/connect`)).text).toContain("4 of 4 done");
  expect(await shown()).not.toContain("Get started");
});

test("a viewer is told how to connect, with no steps that they cannot finish", async (context) => {
  const { newcomer, home } = await inviteNewcomer("viewer");
  const page = await inChromium(context, newcomer);
  await page.goto(home);
  const text = await page.locator("main").textContent();
  expect(text).toMatch(/As a viewer.*dejabug setup/s);
  expect(text).not.toMatch(/of \d done/);
  await expectUsable(page, "connect-viewer");
});
