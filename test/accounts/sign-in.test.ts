import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, inject, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { newUser, unique } from "../support/users.ts";
import { asOperator, PASSWORD, person, visitor } from "../support/visitor.ts";
import { oauthAt } from "./support/oauth.ts";

const { url, dataDir } = inject("gateway");
const oauth = oauthAt();
const newEmail = () => `${unique("dev")}@example.com`;
const signedInAs = async (browser) => /Signed in as (\S+)\./.exec((await browser.open("/account")).text)?.[1];

async function signIn(email: string, password = PASSWORD, browser = visitor(), path = "/sign-in") {
  return (await browser.open(path)).press("Sign in", { email, password });
}

async function invitationTo(email: string) {
  const team = unique("team");
  return (await (await oauth.login(await person({ team }))).api(`/teams/${team}/invite`, { email })).url;
}

describe("a password", () => {
  test("signs in however the address is typed, with a new cookie that scripts cannot read", async () => {
    const { email } = await person();
    const browser = visitor();
    const page = await browser.open("/sign-in");
    expect(page.headers.get("Set-Cookie")).toMatch(/HttpOnly.*SameSite=Lax/);
    const before = new Map(browser.cookies);
    const home = await page.press("Sign in", { email: ` ${email.toUpperCase()} `, password: PASSWORD });
    expect(await signedInAs(browser)).toBe(email);
    expect(browser.cookies).not.toEqual(before);

    const stolen = visitor();
    for (const pair of browser.cookies) stolen.cookies.set(...pair);
    await home.press("Sign out");
    expect([await signedInAs(browser), await signedInAs(stolen)]).toEqual([undefined, undefined]);
  });

  test("that is wrong gets the same answer as an unknown address, or an account without one", async () => {
    const emails = [(await person()).email, newEmail(), (await newUser()).email];
    for (const email of emails) {
      const page = await signIn(email, "not the password");
      expect([page.status, page.text]).toEqual([400, expect.stringContaining("do not match an account here")]);
    }
  });

  test("can be guessed ten times from one address, even all at once, and its owner elsewhere is not locked out", async () => {
    const { email } = await person();
    const page = await visitor().open("/sign-in");
    const guesses = await Promise.all(
      Array.from({ length: 12 }, () => page.press("Sign in", { email, password: "guess" })),
    );
    expect(guesses.filter(({ status }) => status === 429)).toHaveLength(2);
    expect((await page.press("Sign in", { email, password: PASSWORD })).text).toContain("too many attempts");
    expect((await signIn(email)).text).toContain("Your account");
  });

  test("leads on only to a page of the gateway", async () => {
    const user = await person();
    for (const next of [
      "https://evil.example/",
      "//evil.example",
      "/\\evil.example",
      "/.//evil.example",
      `blob:${url}/x`,
    ]) {
      const page = await user.open(`/sign-in?${new URLSearchParams({ next })}`);
      expect([page.leftFor, page.url.origin], next).toEqual([undefined, url]);
    }
  });
});

describe("an operator's reset link", () => {
  test("survives a look and a short password, works once, and signs other browsers out", async () => {
    const user = await person();
    const link = /http\S+/.exec((await runCli(["admin", "reset-password", user.email, "--data", dataDir])).stdout)[0];
    const [page, second] = [await visitor().open(link), await visitor().open(link)];
    expect((await page.press("Set password", { password: "short" })).text).toContain("at least 10 characters");
    await page.press("Set password", { password: "a cafe\u0301 password" });

    expect((await second.press("Set password", { password: "another password" })).status).toBe(404);
    expect(await signedInAs(user)).toBeUndefined();
    expect((await signIn(user.email)).status).toBe(400);
    expect((await signIn(user.email, "a caf\u00e9 password")).status).toBe(200);
  });

  test("can end every way into an account", async () => {
    const team = unique("team");
    const user = await oauth.login(await person({ team }));
    const { refresh } = await oauth.connect(user);
    const invitation = await user.api(`/teams/${team}/invite`, { email: newEmail(), role: "owner" });
    const late = visitor();
    const underWay = (await late.open("/sign-in")).press("Sign in", { email: user.email, password: PASSWORD });
    await sleep(50);
    await asOperator("/reset-password", { email: user.email, sign_out_everything: true });
    expect([(await user.api("/keys", {})).status, (await visitor().open(invitation.url)).status]).toEqual([401, 404]);
    await underWay;
    expect(await signedInAs(late)).toBeUndefined();
    expect(await signedInAs(user)).toBeUndefined();
    expect([(await signIn(user.email)).status, (await refresh()).status]).toEqual([400, 400]);
    expect((await oauth.call(user.key)).status).toBe(401);
  });
});

test("sign-up is by invitation", async () => {
  const browser = visitor();
  const { body } = (await browser.open("/sign-in")).form("Sign in", { email: newEmail(), password: PASSWORD });
  expect((await browser.open("/sign-up", { method: "POST", body })).status).toBe(403);
});

describe("an invitation", () => {
  test("makes an account and a member, once", async () => {
    const email = newEmail();
    const [link, browser] = [await invitationTo(email), visitor()];
    const home = await (await browser.open(link)).press("Create account", { password: PASSWORD, email: newEmail() });
    expect(home.text).toMatch(/team-\w+ member/);
    expect(await signedInAs(browser)).toBe(email);
    expect((await visitor().open(link)).status).toBe(404);
  });

  test("opens no account that exists, and joins no other", async () => {
    const [invited, other, inviter] = [await person(), await person(), visitor()];
    const link = await invitationTo(invited.email);
    const page = await (await inviter.open(link)).press("Create account", { password: "the inviter's own" });
    expect([page.status, await signedInAs(inviter)]).toEqual([400, undefined]);

    const { body } = (await other.open(link)).form("Sign out");
    expect((await other.open(link, { method: "POST", body })).text).toContain(`You are signed in as ${other.email}`);
    expect((await (await invited.open(link)).press("Join")).text).toMatch(/team-\w+ member/);
  });
});

describe("GitHub", () => {
  const account = (email: string, verified = true) => ({ id: randomInt(2 ** 40), email, verified });

  async function callbackFor(as: object, page, button = "Continue with GitHub") {
    const { leftFor } = await page.press(button);
    leftFor.searchParams.set("as", JSON.stringify(as));
    return (await fetch(leftFor, { redirect: "manual" })).headers.get("Location");
  }

  async function signInAs(as: object, path = "/sign-in") {
    const browser = visitor();
    const page = await browser.open(await callbackFor(as, await browser.open(path)));
    return { page, email: await signedInAs(browser) };
  }

  test("links by a verified address, and from then on by its subject alone", async () => {
    const [first, second] = [await newUser(), await newUser()];
    const as = account(first.email);
    expect((await signInAs({ ...as, verified: false })).email).toBeUndefined();
    expect((await signInAs(as)).email).toBe(first.email);
    expect((await signInAs({ ...as, email: second.email })).email).toBe(first.email);
    expect((await signInAs(account(first.email))).email, "the address's next holder").toBeUndefined();
  });

  test("makes an account only for somebody who is invited", async () => {
    const as = account(newEmail());
    expect((await signInAs(as)).page.text).toContain("by invitation");
    const link = await invitationTo(as.email);
    expect((await signInAs({ ...as, verified: false })).email).toBeUndefined();
    const { page, email } = await signInAs(as, link);
    expect([email, (await page.press("Join")).text]).toEqual([as.email, expect.stringMatching(/team-\w+ member/)]);
  });

  test("does not join the owner of an address to an account that somebody else made for it", async () => {
    const email = newEmail();
    await (await visitor().open(await invitationTo(email))).press("Create account", { password: PASSWORD });
    expect((await signInAs(account(email, false))).email).toBeUndefined();
    const owner = await signInAs(account(email));
    expect(owner.email).toBe(email);
    expect(owner.page.text).not.toMatch(/team-\w+/);
    expect((await signIn(email)).text, "the first account still opens").toMatch(/team-\w+ member/);
  });

  test("with an unverified address, does not keep the address's owner out", async () => {
    const email = newEmail();
    expect((await signInAs(account(email, false), await invitationTo(email))).email).toBe(email);
    const home = await (await visitor().open(await invitationTo(email))).press("Create account", {
      password: PASSWORD,
    });
    expect(home.text).toMatch(/team-\w+ member/);
  });

  test("lets its user set a first password, and a new one when that is forgotten", async () => {
    const [as, browser, later] = [account((await newUser()).email), visitor(), visitor()];
    await browser.open(await callbackFor(as, await browser.open("/sign-in")));
    expect((await browser.open("/account")).text).toContain("Set a password");
    await (await browser.open("/password")).press("Set password", { password: PASSWORD });
    expect((await signIn(as.email)).status).toBe(200);

    expect((await signInAs(account(as.email, false), "/forgot-password")).page.text).toContain("No account here");
    const form = await later.open(await callbackFor(as, await later.open("/forgot-password")));
    await form.press("Set password", { password: "a newer password" });
    expect((await signIn(as.email, "a newer password")).status).toBe(200);
  });

  test("does not let an inviter into the invited account", async () => {
    const { email } = await newUser();
    expect((await signInAs(account(newEmail()), await invitationTo(email))).email).toBeUndefined();
  });

  test("can be linked by a user who is signed in, whatever its address", async () => {
    const [user, as] = [await person(), account(newEmail(), false)];
    await user.open(await callbackFor(as, await user.open("/account"), "Link GitHub"));
    expect((await signInAs(as)).email).toBe(user.email);
  });

  test("refuses a callback that began in another browser, or whose code is wrong", async () => {
    const [starter, other] = [visitor(), visitor()];
    const as = account((await newUser()).email);
    const callback = await callbackFor(as, await starter.open("/sign-in"));
    await callbackFor(as, await other.open("/sign-in"));
    other.cookies.set("dejabug_attempt", starter.cookies.get("dejabug_attempt"));
    expect((await other.open(callback)).status).toBe(403);
    expect((await starter.open(callback.replace("code=", "code=x"))).text).toContain("bad_verification_code");
  });
});
