import { expect, inject, test } from "vitest";
import { expectUsable } from "../dashboard/support.ts";
import { runCli } from "../support/cli.ts";
import { trace } from "../support/projects.ts";
import { unique } from "../support/users.ts";
import { asOperator, newAddress, PASSWORD, person, visitor } from "../support/visitor.ts";
import { newPage } from "./support/chromium.ts";
import { oauthAt } from "./support/oauth.ts";

const { dataDir } = inject("gateway");
const oauth = oauthAt();
const inviter = await oauth.login(await person());
const OTHER = "somebody else's password";
const newEmail = () => `${unique("dev")}@example.com`;
const admin = (...args: string[]) => runCli(["admin", ...args, "--data", dataDir]);
const listWorkspaces = async (user) => (await user.api("/workspaces")).workspaces.map(({ name }) => name);
const readTrail = async (team) => JSON.stringify((await inviter.api(`/audit?workspace=${team}`)).entries);

async function invite(email: string) {
  const team = unique("team");
  await inviter.api("/teams", { team });
  return { team, link: (await inviter.api(`/teams/${team}/invite`, { email })).url };
}

/** An unverified account in a new team, with a key for that team. */
async function joinAs(email: string, password: string) {
  const [{ team, link }, browser] = [await invite(email), visitor()];
  await (await browser.open(link)).press("Create account", { password });
  const user = await oauth.login(browser);
  return { ...user, team, key: (await user.api("/keys", { workspace: team })).api_key };
}

test("two people who are invited under one address each get an account, and neither can harm the other's", async () => {
  const email = newEmail();
  const [first, second] = [await joinAs(email, OTHER), await joinAs(email, PASSWORD)];
  expect([await listWorkspaces(first), await listWorkspaces(second)]).toEqual([
    ["private", first.team],
    ["private", second.team],
  ]);
  const address = newAddress();
  const signIn = async (password: string) =>
    (await visitor().open("/sign-in")).press("Sign in", { email, password }, address);
  expect((await signIn(PASSWORD)).text).toContain(second.team);
  for (const { text } of await Promise.all(Array(9).fill(OTHER).map(signIn))) expect(text).toContain(first.team);
  expect((await signIn(OTHER)).status, "signing in to one is a guess at the other").toBe(429);

  const { link } = await invite(email);
  expect((await (await visitor().open(link)).press("Create account", { password: PASSWORD })).text).toContain(
    "has that password already",
  );
  expect((await admin("reset-password", email)).stderr).toMatch(new RegExp(`usr_\\w+ \\(private, ${second.team}\\)`));

  const errorText = trace(unique("bug"));
  const { debug_log_id } = await oauth.call(second.key, "debug_error", { errorText });
  await oauth.call(second.key, "report_outcome", {
    debugLogId: debug_log_id,
    result: "worked_modified",
    finalFix: "Mine",
  });
  expect((await first.api("/deletion", { confirm: email })).done).toBe(true);
  expect((await oauth.call(second.key, "lookup_error", { errorText })).fix.author).toBe(email);
  expect(await readTrail(second.team)).not.toContain("deleted");
  expect(await readTrail(first.team)).not.toContain(email);
  expect((await (await second.open(link)).press("Join")).status, "an open invitation").toBe(200);
});

test("of two accounts that were in one team, deleting one takes the address out unless the other is there now", async () => {
  const email = newEmail();
  const [first, second] = [await joinAs(email, OTHER), await joinAs(email, PASSWORD)];
  const remove = (team: string) => inviter.api(`/teams/${team}/remove`, { email });
  const join = async (user, team: string) => {
    const { url } = await inviter.api(`/teams/${team}/invite`, { email });
    expect((await (await user.open(url)).press("Join")).status).toBe(200);
  };
  const [bothLeft, kept] = [first.team, second.team];
  await Promise.all([remove(bothLeft), remove(kept)]);
  await Promise.all([join(second, bothLeft), join(first, kept)]);
  await remove(bothLeft);

  expect((await second.api("/deletion", { confirm: email })).done).toBe(true);
  expect(await readTrail(bothLeft)).not.toContain(email);
  expect(await readTrail(kept)).not.toContain("deleted");
  expect(await listWorkspaces(first)).toEqual(["private", kept]);
});

test("add-user gives an address's owner a new account, unless the operator vouches for the one there is", async () => {
  const [email, vouched] = [newEmail(), newEmail()];
  const [squatter, colleague] = [await joinAs(email, OTHER), await joinAs(vouched, PASSWORD)];
  const team = unique("team");
  expect((await admin("add-user", email, "--team", team)).stderr).toContain("This is a new account");
  expect(await listWorkspaces(squatter)).toEqual(["private", squatter.team]);
  expect((await asOperator("/users", { email, team: squatter.team })).error.message).toContain("Another account");
  const link = await visitor().open((await asOperator("/reset-password", { email })).url);
  expect((await link.press("Set password", { password: PASSWORD })).text).toContain(team);

  expect(await asOperator("/users", { email: vouched, team: colleague.team })).toMatchObject({ email_verified: false });
  expect(await asOperator("/users", { email: vouched, team, vouch: true })).toMatchObject({ email_verified: true });
  expect(await listWorkspaces(colleague)).toContain(team);
});

test("an operator's reset leaves an invited colleague's keys working", async (context) => {
  const email = newEmail();
  const colleague = await joinAs(email, OTHER);
  const { url } = await asOperator("/reset-password", { email });
  const scripted = await (await visitor().open(url)).press("Set password", { password: `${OTHER} again` });
  expect(scripted.text, "a script that sends only the password").toContain(colleague.team);
  expect((await visitor().open(url)).status).toBe(404);

  const { stdout } = await admin("reset-password", email);
  expect(stdout).toContain("keep working");
  const page = await newPage(context, { extraHTTPHeaders: newAddress() });
  await page.goto(/http\S+/.exec(stdout)[0]);
  await expectUsable(page, "whose-account");
  await page.getByLabel("Yes, I have signed in here before").check();
  await page.getByLabel("New password").fill(PASSWORD);
  await page.getByRole("button", { name: "Set password" }).click();
  await page.getByRole("link", { name: "Settings" }).waitFor();
  expect(await page.content()).toContain(colleague.team);

  const { keys } = await colleague.api("/keys");
  expect([keys[0].revoked_at, (await oauth.call(colleague.key)).status]).toEqual([null, 200]);
  expect((await asOperator("/users", { email })).unverified_accounts, "it is verified now").toEqual([]);
});

test("an operator's reset gives a newcomer an account of their own, and whoever took the address cannot stop it", async () => {
  const [email, owner] = [newEmail(), visitor()];
  const squatter = await joinAs(email, OTHER);
  const { url } = await asOperator("/reset-password", { email });
  const ownLink = await squatter.open((await squatter.api("/password-link", {})).url);
  await ownLink.press("Set password", { password: `${OTHER} again` });

  const form = await owner.open(url);
  expect(form.html.match(/<input type="radio".*?>/g), "a browser must choose").toEqual(
    ["mine", "new"].map((value) => `<input type="radio" name="account" value="${value}" required=""/>`),
  );
  const home = await form.press("Set password", { password: PASSWORD, account: "new" });
  expect([home.status, (await visitor().open(url)).status]).toEqual([200, 404]);
  expect(home.text).not.toContain(squatter.team);
  const { api_key } = await (await oauth.login(owner)).api("/keys", {});
  const errorText = trace(unique("bug"));
  await oauth.call(api_key, "debug_error", { errorText });
  expect((await oauth.call((await squatter.api("/keys", {})).api_key, "lookup_error", { errorText })).state).toBe(
    "unseen",
  );
});
