import { expect, onTestFinished, test } from "vitest";
import { newPage } from "../accounts/support/chromium.ts";
import { oauthAt } from "../accounts/support/oauth.ts";
import { launchGateway } from "../support/gateway.ts";
import { trace } from "../support/projects.ts";
import { PASSWORD } from "../support/visitor.ts";
import { expectUsable } from "./support.ts";

const CORRECTION = "Guests have no coupon: read it as order.coupon?.amount ?? 0";

test("from a new gateway's first sign-in, through an invitation, to a correction that the next lookup returns", async (context) => {
  const [owner, teammate] = [await newPage(context), await newPage(context)];
  const gateway = await launchGateway();
  onTestFinished(gateway.remove);
  const { call } = oauthAt(gateway.url);
  const press = (page, name: string) => page.getByRole("button", { name, exact: true }).click();
  const follow = (page, name: string) => page.getByRole("link", { name, exact: true }).click();

  await owner.goto(/http\S+\/\S{30,}/.exec(gateway.printed())[0]);
  await owner.getByLabel("New password").fill(PASSWORD);
  await owner.keyboard.press("Enter");
  await owner.getByText("0 of 4 done").waitFor();
  expect(await owner.locator("main").textContent()).toContain(`${gateway.url}/mcp`);
  await expectUsable(owner, "overview-empty");

  await owner.getByLabel("Workspace: Private").click();
  await follow(owner, "New team…");
  await owner.getByLabel("Team name").fill("acme");
  await press(owner, "Create team");
  await follow(owner, "Settings");
  await owner.getByLabel("Email").fill("teammate@example.com");
  await press(owner, "Invite");
  const invitation = await owner.getByText(/\/invitations\/\w+/).innerText();
  await follow(owner, "Keys");
  await owner.getByRole("textbox", { name: "Name" }).fill("My agent");
  await press(owner, "Create key");
  const key = await owner.getByText(/djb_\w+/).innerText();

  const lookUp = () => call(key, "lookup_error", { errorText: trace() });
  const { debug_log_id: debugLogId } = await call(key, "debug_error", { errorText: trace() });
  await call(key, "report_outcome", { debugLogId, result: "worked_modified", finalFix: "Wrap total() in try/catch" });
  const before = await lookUp();
  expect(before.fix).toMatchObject({ text: "Wrap total() in try/catch", author: "owner@localhost" });

  await teammate.goto(invitation);
  await teammate.getByLabel("New password").fill(PASSWORD);
  await press(teammate, "Create account and join");
  await follow(teammate, "Errors");
  await teammate.getByRole("searchbox").fill("reading 'amount'");
  await teammate.keyboard.press("Enter");
  await teammate.waitForURL(/q=reading/);
  await teammate.getByRole("link", { name: "TypeError" }).click();
  await teammate.waitForURL(`**${new URL(before.url).pathname}`);
  await follow(teammate, "Correct");
  await teammate.getByLabel("What fixes it").fill(CORRECTION);
  await press(teammate, "Save the fix");
  await teammate.getByRole("status").waitFor();

  expect(await lookUp()).toMatchObject({
    state: "confirmed",
    fix: { text: CORRECTION, author: "teammate@example.com", evidence: "reported" },
  });
});
