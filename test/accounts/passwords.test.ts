import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { expectUsable, inChromium } from "../dashboard/support.ts";
import { runCli } from "../support/cli.ts";
import { scratch, write } from "../support/projects.ts";
import { asOperator, PASSWORD, person, visitor } from "../support/visitor.ts";
import { oauthAt } from "./support/oauth.ts";

const { url } = inject("gateway");
const oauth = oauthAt();
const NEWER = "a newer password";

async function signIn(email: string, password: string, browser = visitor()) {
  return (await browser.open("/sign-in")).press("Sign in", { email, password });
}

test("changing a password takes the current one, and ends other browsers and links, but no key", async (context) => {
  const [user, other] = [await person(), visitor()];
  await signIn(user.email, PASSWORD, other);
  const link = (await asOperator("/reset-password", { email: user.email })).url;
  const page = await inChromium(context, user);
  const change = async (current: string) => {
    await page.getByLabel("Current password").fill(current);
    await page.getByLabel("New password").fill(NEWER);
    await page.getByRole("button", { name: "Change password" }).click();
  };
  await page.goto("/account");
  await page.getByRole("link", { name: "Change your password" }).click();
  await change("not the password");
  expect(await page.getByRole("alert").innerText()).toBe("That is not your current password.");
  await expectUsable(page, "change-password");
  await change(PASSWORD);
  await page.getByRole("heading", { name: "Your password is set" }).waitFor();

  expect([(await other.open("/account")).url.pathname, (await other.open(link)).status]).toEqual(["/sign-in", 404]);
  expect([(await signIn(user.email, PASSWORD)).status, (await signIn(user.email, NEWER)).status]).toEqual([400, 200]);
  expect((await oauth.call(user.key)).status).toBe(200);

  await page.context().clearCookies();
  await page.goto("/sign-in");
  await page.getByRole("link", { name: "Forgot your password?" }).click();
  await page.getByText("dejabug admin reset-password EMAIL").waitFor();
  await expectUsable(page, "forgot-password");
});

test("a machine that is signed in gets a link to set a password, and a key or an ended sign-in does not", async () => {
  const user = await oauth.login(await person());
  const home = scratch();
  write(home, {
    "config.json": JSON.stringify({ api_base: url, login: { ...user.tokens, expires_at: Date.now() + 600_000 } }),
  });
  const { stdout, stderr } = await runCli(["account", "reset-password"], {
    env: { DEJABUG_CONFIG_PATH: join(home, "config.json") },
  });
  expect(stderr).toBe("");
  await (await visitor().open(/http\S+/.exec(stdout)[0])).press("Set password", { password: NEWER });
  expect((await signIn(user.email, NEWER)).status).toBe(200);

  expect((await oauth.api(user.key, "/account/password-link", {})).status).toBe(403);
  const { url: link } = await user.api("/password-link", {});
  await asOperator("/reset-password", { email: user.email, sign_out_everything: true });
  expect((await visitor().open(link)).status).toBe(404);
  expect((await user.api("/password-link", {})).url).toBeUndefined();
});
