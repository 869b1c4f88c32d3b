import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newPage } from "../accounts/support/chromium.ts";
import { oauthAt } from "../accounts/support/oauth.ts";
import { listen } from "../support/listen.ts";
import { repository, trace } from "../support/projects.ts";
import { newUser, unique } from "../support/users.ts";
import { asOperator, newAddress, PASSWORD, visitor } from "../support/visitor.ts";
import { expectUsable, inChromium, member } from "./support.ts";

const oauth = oauthAt();
const findKey = ({ text }) => /djb_[0-9a-f]+/.exec(text)?.[0];
const findLink = ({ text }) => /http\S+\/invitations\/[0-9a-f]{40}/.exec(text)?.[0];
const countKeys = async (dev, name: string) =>
  (await dev.open(`${dev.home}/settings/keys`)).html.split(`aria-label="Revoke ${name}"`).length - 1;

/** Two sends at once. The browser gets nothing of the first's answer, not even its cookies. */
async function doubleClick(browser, page, label: string, entries = {}) {
  const { action, body } = page.form(label, entries);
  const headers = { Origin: oauth.origin, Cookie: [...browser.cookies].map((pair) => pair.join("=")).join("; ") };
  const lost = fetch(new URL(action, oauth.origin), { method: "POST", body, headers, redirect: "manual" });
  const [first, second] = await Promise.all([lost, page.press(label, entries)]);
  expect([first.status < 400, second.status < 400], second.text).toEqual([true, true]);
  return second;
}

test("a double click on a form that signs in leaves the browser signed in", async () => {
  const owner = await member();
  const invited = await (await owner.open(`${owner.home}/settings`)).press("Invite", { email: `${unique("a")}@b.c` });
  const reset = await asOperator("/reset-password", { email: (await newUser()).email });
  for (const [link, label] of [
    [findLink(invited), "Create account and join"],
    [reset.url, "Set password"],
  ]) {
    const browser = visitor();
    const page = await browser.open(link);
    const guest = browser.cookies.get("dejabug_session");
    const home = await doubleClick(browser, page, label, { password: PASSWORD });
    expect(home.text).toContain("Signed in as");
    expect((await page.press(label, { password: PASSWORD })).text, "with the new cookie").toContain("Signed in as");

    const { action, body } = page.form(label, { password: PASSWORD });
    const other = visitor();
    await other.open("/sign-in");
    const copied = await other.open(action, { method: "POST", body });
    expect([copied.status, copied.headers.get("Set-Cookie")]).toEqual([403, null]);

    await home.press("Sign out");
    browser.cookies.set("dejabug_session", guest);
    const late = await page.press(label, { password: PASSWORD });
    expect([late.status, late.headers.get("Set-Cookie")]).toEqual([403, null]);
  }
});

test("a double click says what happened, and acts once", async () => {
  const dev = await member();
  const click = async (path: string, label: string, entries = {}) =>
    doubleClick(dev, await dev.open(path), label, entries);
  await dev.agent.relay(repository());
  await dev.agent.teach(trace(), "A fix");
  const { url } = await dev.agent.lookup(trace());
  const device = await oauth.post("/oauth/device", { client_id: "dejabug-cli" });

  expect((await click("/account", "Create team", { team: unique("team") })).text).toContain("You are the owner");
  expect((await click(device.verification_uri_complete, "Allow")).text).toContain("The device is connected");
  expect((await click(url, "Retract")).text).toContain("is retracted");
  expect((await click(`${url}/forget`, "Forget it")).text).toContain("is forgotten");
  expect((await click(`${dev.home}/relays`, "Disconnect")).text).toContain("is disconnected");
  await click(`${dev.home}/settings/keys`, "Create key", { name: "twice" });
  expect(await countKeys(dev, "twice")).toBe(1);

  const consent = await dev.open(oauth.request((await oauth.register()).client_id).url);
  const [first, second] = await Promise.all([consent.press("Allow"), consent.press("Allow")]);
  expect(second.leftFor.searchParams.get("code")).toBe(first.leftFor.searchParams.get("code"));
});

test("a form that is refused or changed acts again, and no key is stored readable", async () => {
  const dev = await member();
  const page = await dev.open(`${dev.home}/settings/keys`);
  expect((await page.press("Create key", { name: "one", scopes: [] })).status).toBe(400);
  const key = findKey(await page.press("Create key", { name: "one" }));
  expect(findKey(await page.press("Create key", { name: "two" }))).not.toBe(key);
  expect(findKey(await page.press("Create key", { name: "one" }))).toBe(key);
  await (await dev.open(`${dev.home}/settings/keys`)).press("Create key", { name: "one" });
  expect([await countKeys(dev, "one"), await countKeys(dev, "two")]).toEqual([2, 1]);

  const objects = join(dev.gateway.dataDir, "objects");
  const files = readdirSync(objects, { recursive: true }).filter((name) => /SentForms.*\.sqlite(-wal)?$/.test(name));
  const stored = files.map((name) => readFileSync(join(objects, name), "latin1")).join("");
  expect(stored).toContain("ends_at");
  for (const secret of [key, dev.cookies.get("dejabug_session")]) expect(stored.includes(secret)).toBe(false);
});

test("a key is not shown again after a change of role, a removal or a sign-out", async () => {
  const owner = await oauth.login(await member());
  const change = (path: string, body: object) => owner.api(`/teams/${owner.team}/${path}`, body);
  for (const endAccess of [
    ({ email }) => change("role", { email, role: "viewer" }),
    ({ email }) => change("remove", { email }),
    ({ cookies }, page, session = cookies.get("dejabug_session")) =>
      page.press("Sign out").then(() => cookies.set("dejabug_session", session)),
  ]) {
    const dev = await member({ team: owner.team });
    const page = await dev.open(`${dev.home}/settings/keys`);
    expect(findKey(await page.press("Create key", { name: "CI" }))).toBeDefined();
    await endAccess(dev, page);
    const again = await page.press("Create key", { name: "CI" });
    expect([again.status, findKey(again)]).toEqual([403, undefined]);
  }
});

test("Sign out works from a tab of an earlier session, and not from another site", async () => {
  const dev = await member();
  const stale = await dev.open(dev.home);
  await stale.press("Sign out");
  expect((await stale.press("Sign out")).url.pathname).toBe("/sign-in");
  await (await dev.open("/sign-in")).press("Sign in", { email: dev.email, password: PASSWORD });
  expect((await stale.press("Sign out", {}, { Origin: "http://127.0.0.1:1" })).status).toBe(403);
  expect((await dev.open("/account")).url.pathname).toBe("/account");
  await stale.press("Sign out");
  expect((await dev.open("/account")).url.pathname).toBe("/sign-in");
});

test("in Chromium, a second click and a reload keep the first result", async (context) => {
  const dev = await member();
  const page = await inChromium(context, dev);
  await page.goto(`${dev.home}/settings`);
  await page.getByLabel("Email").fill(`${unique("new")}@example.com`);
  await page.getByRole("button", { name: "Invite", exact: true }).click();
  const link = await page.locator(".once pre").innerText();
  await page.reload();
  expect(await page.locator(".once pre").innerText()).toBe(link);

  // Hashing the password takes long enough for the second click to abort the first.
  await page.context().clearCookies();
  await page.goto(link);
  await page.getByLabel("New password").fill(PASSWORD);
  await page.getByRole("button", { name: "Create account and join" }).evaluate((button) => {
    button.click();
    setTimeout(() => button.click(), 100);
  });
  await page.getByRole("heading", { name: "Overview" }).waitFor();
  expect(await page.locator("header.top").innerText()).toContain(dev.team);
});

test("consent keeps what was chosen after a refusal", async (context) => {
  const dev = await member();
  const page = await inChromium(context, dev);
  const { url } = oauth.request((await oauth.register()).client_id);
  await page.goto(url);
  await page.getByLabel(dev.team).check();
  for (const box of await page.getByRole("checkbox").all()) await box.uncheck();
  await page.getByRole("button", { name: "Allow" }).click();
  await page.getByText("Allow at least one thing").waitFor();
  expect(await page.locator(":checked").evaluateAll((all) => all.map(({ value }) => value))).toEqual([dev.team]);
  await expectUsable(page, "consent-refused");

  const gone = await (await dev.open(url)).press("Allow", { workspace: "gone", scope: "relay" });
  const { body } = gone.form("Allow");
  expect([body.get("workspace"), body.getAll("scope")]).toEqual([null, ["relay"]]);

  await page.goto("/oauth/authorize?client_id=app_unknown");
  expect(await page.getByRole("alert").innerText()).toMatch(/^Something is wrong with the request of the app[^_]*$/);
  await expectUsable(page, "consent-bad-request");
});

test("a key lists only what its owner's role allows now", async () => {
  const owner = await oauth.login(await member());
  const dev = await oauth.login(await member({ team: owner.team }));
  const setRole = (role: string) => owner.api(`/teams/${owner.team}/role`, { email: dev.email, role });
  const listScopes = async () => (await dev.api("/keys")).keys.map(({ scopes }) => scopes.join(" "));
  await setRole("viewer");
  expect((await dev.api("/keys", { workspace: dev.team })).scopes).toEqual(["memory:read"]);
  expect(await listScopes()).toEqual(Array(3).fill("memory:read"));
  expect((await dev.open(`${dev.home}/settings/keys`)).text).not.toMatch(/write|, relay/);
  await setRole("member");
  expect(await listScopes()).toEqual(Array(3).fill("memory:read memory:write relay"));
});

test("a refusal is a plain sentence that names the field", async () => {
  const dev = await member();
  const [keys, members] = [`${dev.home}/settings/keys`, `${dev.home}/settings/members`];
  const readProblem = ({ html }) => /role="alert">(.*?)<\/p>/.exec(html)?.[1];
  for (const [path, label, entries, problem] of [
    ["/account", "Create team", { team: " " }, "Fill in the team name."],
    [
      "/account",
      "Create team",
      { team: "a b" },
      "For the team name, enter up to 63 letters, digits, hyphens or underscores.",
    ],
    [
      keys,
      "Create key",
      { name: "n".repeat(201) },
      "The name is too long: it has 201 characters, and the limit is 200.",
    ],
    [keys, "Create key", { name: "n", expires: "1" }, "That expiry is not one that this page offers."],
    [members, "Invite", { email: "bob" }, "For the email address, enter an address like dev@example.com."],
    [members, "Invite", { email: dev.email }, `${dev.email} is in ${dev.team} already.`],
    [
      members,
      "Invite",
      { email: "b".repeat(300_000) },
      "What you entered is too large: the limit is 256 KB. Go back and shorten it.",
    ],
  ]) {
    expect.soft(readProblem(await (await dev.open(path)).press(label, entries))).toBe(problem);
  }
  expect(readProblem(await dev.open(`${keys}?page=x`))).toBe("That page number is not one that this page offers.");
});

test("an address is taken out of a name and brackets, wherever a new one is entered", async () => {
  const owner = await oauth.login(await member());
  const page = await owner.open(`${owner.home}/settings/members`);
  for (const wrap of ["<@>", "Bob <@>", '"Bob, B." <@>', "mailto:@"]) {
    const [invited, called, added] = ["a", "b", "c"].map((name) => `${unique(name)}@example.com`);
    const type = (email: string) => ({ email: wrap.replace("@", email) });
    expect((await page.press("Invite", type(invited))).text).toContain(`The link for ${invited}`);
    const { url } = await owner.api(`/teams/${owner.team}/invite`, type(called));
    expect((await visitor().open(url)).text).toContain(`has invited ${called} `);
    expect((await asOperator("/users", type(added))).email).toBe(added);
  }
  for (const email of ["<bob@example.com", "bob@example.com,", "a@example.com, Bob <bob@example.com>"]) {
    expect((await page.press("Invite", { email })).status, email).toBe(400);
  }
});

test("an unknown path gives a browser a page, and any other client JSON", async (context) => {
  const page = await newPage(context);
  const response = await page.goto(`${oauth.origin}/nowhere`);
  expect([response.status(), response.headers()["x-frame-options"]]).toEqual([404, "DENY"]);
  expect(await page.getByRole("alert").innerText()).toBe("There is no page at this address.");
  await expectUsable(page, "missing");
  for (const Accept of ["*/*", "application/json, text/event-stream"]) {
    const answer = await fetch(`${oauth.origin}/nowhere`, { headers: { Accept } });
    expect([answer.status, (await answer.json()).error.code]).toEqual([404, "not_found"]);
  }
});

test("a dev server on the same host gets none of the browser's cookies", async (context) => {
  const dev = await member();
  const received = [];
  const port = await listen(
    createServer((request, response) => response.end(`${received.push(request.headers.cookie)}`)),
  );
  const page = await newPage(context, { extraHTTPHeaders: newAddress() });
  for (const host of ["127.0.0.1", "localhost"]) {
    const gateway = oauth.origin.replace("127.0.0.1", host);
    // As 0.2.0 left it.
    await page.context().addCookies([{ name: "dejabug_session", value: "a".repeat(40), url: gateway }]);
    await page.goto(gateway + dev.home);
    await page.getByLabel("Email").fill(dev.email);
    await page.getByLabel("Password").fill(PASSWORD);
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "Overview" }).waitFor();
    for (const path of ["/", "/account", "/sign-in", dev.home]) await page.goto(`http://${host}:${port}${path}`);
    await page.goto(`${gateway}/account`);
    await page.getByRole("heading", { name: "Your account" }).waitFor();
  }
  expect(new Set(received)).toEqual(new Set([undefined]));
});
