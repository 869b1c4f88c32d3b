import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { oauthAt } from "../accounts/support/oauth.ts";
import { runCli } from "../support/cli.ts";
import { launchGateway } from "../support/gateway.ts";
import { scratch, trace } from "../support/projects.ts";
import { newUser, unique } from "../support/users.ts";
import { PASSWORD, person, visitor } from "../support/visitor.ts";
import { expectUsable, inChromium, member } from "./support.ts";

const { url } = inject("gateway");
const oauth = oauthAt();
const KEY = /<pre>(\w{40,})<\/pre>/;

const settings = (who, tab: string) => who.open(`${who.home}/settings/${tab}`);

/** Sends a form that the page may not offer. */
async function post(who, path: string, fields = {}) {
  const { body } = (await who.open("/account")).form("Sign out", fields);
  return who.open(`${who.home}/settings/${path}`, { method: "POST", body });
}

async function joined(owner, role: string) {
  const teammate = await member({ team: owner.team });
  await post(owner, "members/role", { email: teammate.email, role });
  return teammate;
}

const importInto = (who, file: string) =>
  runCli(["import", file], { cwd: scratch(), env: { DEJABUG_API_BASE: url, DEJABUG_API_KEY: who.key } });

describe("members", () => {
  test("an invitation's link is shown once, leads to the team's overview, and dies when withdrawn", async () => {
    const owner = await member();
    const invite = async (email: string) => {
      const page = await (await settings(owner, "members")).press("Invite", { email, role: "viewer" });
      return /http\S+\/invitations\/\w+(?=<)/.exec(page.html)[0];
    };
    const [kept, dropped] = [`${unique("a")}@example.com`, `${unique("b")}@example.com`];
    const link = await invite(kept);
    expect((await settings(owner, "members")).html).not.toContain(link);
    const stale = await settings(owner, "members");
    const landed = await (await visitor().open(link)).press("Create account and join", { password: PASSWORD });
    expect(landed.url.pathname).toBe(owner.home);
    expect((await stale.press("Withdraw")).status).toBe(404);
    expect((await settings(owner, "members")).text).toContain(`${kept} viewer`);

    const other = await invite(dropped);
    await (await settings(owner, "members")).press("Withdraw");
    expect((await visitor().open(other)).status).toBe(404);
  });

  test("a refused invitation keeps what was typed", async () => {
    const page = await (await settings(await member(), "members")).press("Invite", { email: "nobody", role: "admin" });
    expect(page.status).toBe(400);
    expect(page.text).toContain("enter an address");
    expect(page.html).toMatch(/value="nobody".*<option value="admin" selected/s);
  });

  test("an owner is invited only once that is confirmed", async () => {
    const [owner, email] = [await member(), `${unique("heir")}@example.com`];
    const question = await (await settings(owner, "members")).press("Invite", { email, role: "owner" });
    expect(question.text).toContain(`Invite ${email} as an owner?`);
    expect((await settings(owner, "members")).text).not.toContain(email);
    expect((await question.press("Invite as owner")).text).toContain(`The link for ${email}`);
  });

  test("roles bound who may change whom, and the last owner stays", async () => {
    const owner = await member();
    const [admin, plain] = [await joined(owner, "admin"), await member({ team: owner.team })];
    const refused = [
      await post(plain, "members/role", { email: plain.email, role: "admin" }),
      await post(plain, "members", { email: "x@example.com" }),
      await post(admin, "members/role", { email: admin.email, role: "owner" }),
      await post(admin, "members/remove", { email: owner.email }),
      await settings(plain, "audit"),
      await post(plain, "export"),
    ];
    expect(refused.map(({ status }) => status)).toEqual(Array(6).fill(403));
    expect((await settings(plain, "members")).text).not.toMatch(/Invite|Make |Remove|Audit trail|Export/);
    expect((await post(owner, "members/leave")).text).toContain("last owner");

    const removal = await (await settings(admin, "members")).press("Remove from the team");
    expect(removal.text).toContain(`Remove ${plain.email} from ${owner.team}?`);
    expect((await plain.open(plain.home)).status).toBe(200);
    await removal.press("Remove from the team");
    expect((await plain.open(plain.home)).status).toBe(404);
    const leaving = await (await settings(admin, "members")).press("Leave the team");
    expect((await admin.open(admin.home)).status).toBe(200);
    expect((await leaving.press("Leave the team")).text).toContain("You have left");
    expect((await admin.open(admin.home)).status).toBe(404);

    const { text } = await settings(owner, "audit");
    expect(text).toContain(`${owner.email} changed ${admin.email} from member to admin`);
    expect(text).toContain(`${admin.email} removed ${plain.email}`);
    expect(text).toContain(`${admin.email} left the team`);
  });
});

describe("keys and clients", () => {
  test("a key has its scopes and expiry, is in one answer only, and stops when revoked", async () => {
    const dev = await member();
    const made = await (await settings(dev, "keys")).press("Create key", {
      name: "CI",
      scopes: "memory:read",
      expires: "7",
    });
    const [, key] = KEY.exec(made.html);
    const later = await settings(dev, "keys");
    expect(made.url.href + [...dev.cookies.values()] + later.html).not.toContain(key);
    const me = await oauth.api(key, "/me");
    expect(me).toMatchObject({ workspace: dev.team, scopes: ["memory:read"] });
    expect(Math.round((Date.parse(me.expires_at) - Date.now()) / 86_400_000)).toBe(7);

    expect((await later.press("Revoke")).html).not.toContain(me.credential);
    await expect.poll(async () => (await oauth.api(key, "/me")).status).toBe(401);
    expect((await settings(dev, "audit")).text).toMatch(/revoked the key CI.*made the key CI \(read\)/s);
  });

  test("a key with nothing ticked is refused, and its form is kept", async () => {
    const page = await (await settings(await member(), "keys")).press("Create key", { name: "Deploys", scopes: [] });
    expect(page.status).toBe(400);
    expect(page.html).toContain('value="Deploys"');
    expect(page.html).not.toMatch(KEY);
  });

  test("only managers see others' keys, and one that cannot be revoked here looks missing", async () => {
    const owner = await member();
    const [admin, plain] = [await joined(owner, "admin"), await member({ team: owner.team })];
    const elsewhere = await member({ email: owner.email });
    expect((await settings(admin, "keys")).text).toContain(plain.agent.keyId);
    expect((await settings(plain, "keys")).text).not.toContain(admin.agent.keyId);
    const revoke = async (who, of) => (await post(who, "keys/revoke", { id: of.agent.keyId })).status;
    expect([await revoke(plain, admin), await revoke(admin, owner), await revoke(elsewhere, owner)]).toEqual([
      404, 404, 404,
    ]);
    expect(await revoke(admin, plain)).toBe(200);
  });

  test("a client is listed in its own workspace, and can be disconnected there or on the account page", async () => {
    const dev = await member();
    const connect = () => oauth.connect(dev, { consent: { workspace: dev.team } });
    for (const path of [`${dev.home}/settings/clients`, "/account"]) {
      const client = await connect();
      expect((await dev.open("/w/private/settings/clients")).text).not.toContain("Test app");
      expect((await (await dev.open(path)).press("Disconnect")).text).toContain("Test app is disconnected");
      expect((await client.refresh()).error).toBe("invalid_grant");
    }
  });

  test("managers see and end the clients of those whom they manage, in this team only", async () => {
    const owner = await oauth.login(await member());
    const [admin, plain] = [await joined(owner, "admin"), await oauth.login(await member({ team: owner.team }))];
    const connect = async (who, client_name: string, workspace = owner.team) => {
      const { client_id: clientId } = await oauth.register({ client_name });
      return oauth.connect(who, { clientId, consent: { workspace } });
    };
    await connect(owner, "Owner's app");
    const [shared, own] = [await connect(plain, "Shared app"), await connect(plain, "Own app", "private")];
    const listed = async (who) => (await settings(who, "clients")).text.match(/(Owner's|Shared|Own) app/g);
    expect([await listed(owner), await listed(admin), await listed(plain)]).toEqual([
      ["Owner's app", "Shared app"],
      ["Shared app"],
      ["Shared app"],
    ]);

    const { clients } = await owner.api(`/clients?workspace=${owner.team}`);
    expect(clients.map(({ email }) => email)).toEqual([owner.email, plain.email]);
    expect((await post(admin, "clients/revoke", { id: clients[0].id })).status).toBe(404);
    for (const { id } of (await plain.api("/clients")).clients.filter(({ workspace }) => workspace === "private"))
      expect((await owner.api("/clients/revoke", { id })).status).toBe(404);
    expect((await (await settings(admin, "clients")).press("Disconnect")).text).toContain("Shared app is disconnected");
    expect([(await shared.refresh()).status, (await own.refresh()).status]).toEqual([400, 200]);
  });

  test("a client counts as connected only once it has collected a token", async () => {
    const dev = await oauth.login(await member());
    const { redeem } = await oauth.authorize(dev, { consent: { workspace: dev.team } });
    const pages = ["/account", `${dev.home}/settings/clients`, `${dev.home}/settings/audit`];
    const findMentions = async () => [
      ...(await Promise.all(pages.map(async (path) => (await dev.open(path)).text.includes("Test app")))),
      (await dev.api("/clients")).clients.some(({ client }) => client === "Test app"),
    ];
    expect(await findMentions()).toEqual([false, false, false, false]);
    await redeem();
    expect(await findMentions()).toEqual([true, true, true, true]);
  });

  test("the audit trail names keys, clients and projects that are gone", async () => {
    const owner = await oauth.login(await member());
    const leaver = await oauth.login(await member({ team: owner.team }));
    const { key_id } = await leaver.api("/keys", { workspace: owner.team, name: "CI: nightly" });
    await leaver.api("/keys/revoke", { id: key_id });
    await oauth.connect(leaver, { consent: { workspace: owner.team } });
    await (await settings(owner, "clients")).press("Disconnect");
    await leaver.api(`/teams/${owner.team}/leave`, {});
    await owner.agent.debug(trace(), { project: "shop" });
    const [{ id }] = (await oauth.api(owner.key, "/projects")).projects;
    await oauth.api(owner.key, "/projects/deletion", { project: id });

    const { text } = await settings(owner, "audit");
    expect(text).toMatch(/deleted the project shop.*disconnected Test app.*revoked the key CI: nightly/s);
    expect(text).not.toMatch(new RegExp(`${key_id}|prj_|grt_`));
  });

  test("changes share the API's limit, and the audit trail comes in pages", async () => {
    const dev = await oauth.login(await member());
    for (let n = 0; n < 55; n++) await dev.api("/keys", { workspace: dev.team, name: `key ${n}` });
    const first = await settings(dev, "audit");
    const second = await dev.open(/href="([^"]+)" rel="next"/.exec(first.html)[1]);
    expect([first, second].map(({ text }) => text.match(/the key key \d+/g).length)).toEqual([50, 5]);
    expect((await settings(dev, "keys?page=2")).text).toContain("key 0 ");
    for (const path of ["audit?before=1e30", "audit?before=%00", "keys?page=0"])
      expect((await settings(dev, path)).status, path).toBe(400);

    const form = await settings(dev, "keys");
    await expect.poll(async () => (await dev.api("/keys/revoke", {})).status, { interval: 1 }).toBe(429);
    expect((await form.press("Create key", { name: "One more" })).status).toBe(429);
  });
});

describe("a backup", () => {
  test("is the file that the command writes, and restores elsewhere", async () => {
    const [dev, other] = [await member(), await member()];
    await dev.agent.teach(trace(), "Guard the coupon", { project: "shop" });
    const download = await (await settings(dev, "export")).press("Download a backup");
    expect(download.headers.get("Content-Disposition")).toMatch(/^attachment; filename="dejabug-team-.*\.jsonl"$/);
    expect((await settings(dev, "audit")).text.match(/exported a backup/g)).toHaveLength(1);

    const file = join(scratch(), "backup.jsonl");
    await runCli(["export", file], { cwd: scratch(), env: { DEJABUG_API_BASE: url, DEJABUG_API_KEY: dev.key } });
    expect(download.html.split("\n").slice(1)).toEqual(readFileSync(file, "utf8").split("\n").slice(1));
    writeFileSync(file, download.html);
    expect((await importInto(other, file)).code).toBe(0);
    expect((await other.agent.lookup(trace(), { project: "shop" })).fix.text).toBe("Guard the coupon");
  });

  test("breaks off when its member loses the role, and what arrived is known to be cut short", async () => {
    const owner = await member();
    const admin = await joined(owner, "admin");
    for (let n = 0; n < 40; n++) await owner.agent.debug(trace(), { project: `project-${n}` });
    const demotion = await settings(owner, "members");
    const { action, body } = (await settings(admin, "export")).form("Download a backup");
    const Cookie = [...admin.cookies].map((pair) => pair.join("=")).join("; ");
    const response = await fetch(url + action, { method: "POST", body, headers: { Cookie } });
    const chunks = [];
    const read = async () => {
      for await (const chunk of response.body) chunks.push(chunk);
    };
    await Promise.all([expect(read()).rejects.toThrow(), demotion.press("Make member")]);

    const file = join(scratch(), "part.jsonl");
    writeFileSync(file, Buffer.concat(chunks));
    const { code, stdout, stderr } = await importInto(await member(), file);
    expect([code, stdout + stderr]).toEqual([1, expect.stringContaining("cut short")]);
  });
});

describe("deleting", () => {
  test("a project takes a manager, and its name typed", async () => {
    const [owner, stranger] = [await member(), await member()];
    const plain = await member({ team: owner.team });
    await owner.agent.teach(trace(), "Guard the coupon", { project: "shop" });
    const [path] = /projects\/prj_\w+\/delete/.exec((await settings(owner, "projects")).html);
    expect((await post(plain, path, { confirm: "shop" })).status).toBe(403);
    expect((await post(stranger, path, { confirm: "shop" })).status).toBe(404);
    expect((await settings(owner, "projects/shop/delete")).status).toBe(404);

    const refused = await (await settings(owner, path)).press("Delete this project", { confirm: "shoe" });
    expect([refused.status, refused.html]).toEqual([400, expect.stringContaining('value="shoe"')]);
    expect((await owner.agent.lookup(trace(), { project: "shop" })).state).toBe("confirmed");
    expect((await refused.press("Delete this project", { confirm: "shop" })).text).toMatch(
      /shop is deleted.*No projects yet/s,
    );
  });

  test("two projects of one name are told apart, and the name picks neither", async (context) => {
    const dev = await member();
    const cli = (...args: string[]) =>
      runCli(args, { cwd: scratch(), env: { DEJABUG_API_BASE: url, DEJABUG_API_KEY: dev.key } });
    const ids = [];
    for (const host of ["github.com", "gitlab.com"]) {
      const repository = { remote: `${host}/acme/shop`, folderId: host, folderName: "shop" };
      ids.push((await oauth.api(dev.key, "/projects/link", { repository })).own.id);
    }
    await dev.agent.teach(trace(), "Guard the coupon", { project: ids[0] });
    await expect.poll(async () => (await settings(dev, "projects")).text).toContain("github.com/acme/shop, 1 error,");
    expect((await dev.open(`${dev.home}/errors`)).html).toContain(">acme/shop (gitlab.com/acme/shop)</option>");
    expect((await cli("project", "list")).stdout).toMatch(/github.com\/acme\/shop +1 .*gitlab.com\/acme\/shop +0/s);
    const { code, stderr } = await cli("project", "delete", "acme/shop", "--yes");
    expect([code, stderr]).toEqual([
      1,
      expect.stringContaining(`${ids[1]} is acme/shop (gitlab.com/acme/shop, 0 errors)`),
    ]);

    const page = await inChromium(context, dev);
    await page.goto(`${dev.home}/settings/projects`);
    await expectUsable(page, "projects-of-one-name");
    await page.getByLabel("Delete acme/shop (gitlab.com/acme/shop)").click();
    await page.getByText("Another acme/shop: github.com/acme/shop, 1 error").waitFor();
    await page.getByText(`--project ${ids[1]}`).waitFor();
    await expectUsable(page, "delete-project");
    await page.getByLabel("to confirm").fill("acme/shop");
    await page.keyboard.press("Enter");
    await page.getByText("acme/shop (gitlab.com/acme/shop) is deleted").waitFor();
    expect((await dev.agent.lookup(trace(), { project: "acme/shop" })).state).toBe("confirmed");
  });

  test("a team takes an owner, and its name typed", async (context) => {
    const owner = await member();
    const admin = await joined(owner, "admin");
    await owner.agent.debug(trace(), { project: "shop" });
    const [path] = /\/account\/teams\/\w+\/delete/.exec((await settings(owner, "members")).html);
    expect((await settings(admin, "members")).html).not.toContain(path);
    const { body } = (await admin.open("/account")).form("Sign out", { confirm: owner.team });
    expect((await admin.open(path, { method: "POST", body })).status).toBe(403);
    expect((await (await owner.open(path)).press("Delete this team", { confirm: "yes" })).status).toBe(400);

    const page = await inChromium(context, owner);
    await page.goto(`${owner.home}/settings`);
    await page.getByLabel("admin: change").click();
    await page.getByRole("button", { name: "Remove from the team" }).click();
    await page.getByText("stop for good").waitFor();
    await expectUsable(page, "remove-member");
    await page.getByRole("link", { name: "Cancel" }).click();
    await page.getByRole("link", { name: "Delete this team" }).click();
    await page.getByText("1 project (shop)").waitFor();
    await page.getByText("its 2 members").waitFor();
    await expectUsable(page, "delete-team");
    await page.getByLabel("to confirm").fill(owner.team);
    await page.keyboard.press("Enter");
    await page.getByText(`The team ${owner.team} is deleted`).waitFor();
    expect((await admin.open(admin.home)).status).toBe(404);
  });

  test("a project's deletion that fails halfway is listed, and carries on beside a new project of its name", async () => {
    const gateway = await launchGateway();
    onTestFinished(() => gateway.remove());
    const dev = { ...(await person({ gateway })), home: "/w/private" };
    const agent = await newUser({ gateway, email: dev.email });
    await agent.teach(trace(), "The old fix", { project: "shop" });
    await expect.poll(async () => (await dev.open("/w/private/connect")).text).toContain("a fix is in memory");
    await gateway.sql(
      "create function fail() returns trigger language plpgsql as $$ begin raise 'no'; end $$",
      "create trigger fail before delete on debug_logs for each row execute function fail()",
    );
    const [path] = /projects\/prj_\w+\/delete/.exec((await settings(dev, "projects")).html);
    expect((await post(dev, path, { confirm: "shop" })).status).toBeGreaterThanOrEqual(500);
    await agent.teach(trace(), "A new fix", { project: "shop" });
    const listed = await settings(dev, "projects");
    expect(listed.text).toContain("shop Partly deleted");

    await gateway.sql("drop function fail cascade");
    expect((await listed.press("Carry on")).text).toContain("shop is deleted");
    expect((await agent.lookup(trace(), { project: "shop" })).fix.text).toBe("A new fix");
  });

  test("an account shows its plan, waits for another owner, and takes its address typed", async () => {
    const dev = await member();
    const heir = await member({ team: dev.team });
    const solo = unique("solo");
    const taken = await (await dev.open("/account")).press("Create team", { team: dev.team });
    expect([taken.status, taken.html]).toEqual([400, expect.stringContaining(`value="${dev.team}"`)]);
    expect((await taken.press("Create team", { team: solo })).url.pathname).toBe(`/w/${solo}`);
    expect((await dev.open("/account/delete")).text).toContain(`last owner of ${dev.team}`);

    const promotion = await (await settings(dev, "members")).press("Make owner");
    expect((await dev.open("/account/delete")).text).toContain(`last owner of ${dev.team}`);
    await promotion.press("Make owner");
    const plan = await dev.open("/account/delete");
    expect(plan.text).toMatch(new RegExp(`Deleted.*the team ${solo}.*Kept.*${dev.team}`));
    expect((await plan.press("Delete my account", { confirm: heir.email })).status).toBe(400);
    expect((await plan.press("Delete my account", { confirm: dev.email })).text).toContain("Your account is deleted");
    expect((await dev.open("/account")).url.pathname).toBe("/sign-in");
    expect((await settings(heir, "audit")).text).not.toContain(dev.email);
  });
});

test("every page is usable, empty and full", async (context) => {
  const lone = await person();
  const first = await inChromium(context, lone);
  for (const tab of ["members", "clients", "projects"]) {
    await first.goto(`/w/private/settings/${tab}`);
    await expectUsable(first, `${tab}-empty`);
  }

  const owner = await member();
  await joined(owner, "admin");
  await oauth.connect(await joined(owner, "viewer"), { consent: { workspace: owner.team } });
  await oauth.connect(owner, { consent: { workspace: owner.team } });
  await oauth.login(owner);
  for (const project of ["acme/shop", "acme/billing-api"]) await owner.agent.debug(trace(), { project });
  const page = await inChromium(context, owner);
  await page.goto(`${owner.home}/settings`);
  await page.getByLabel("Email").fill("newcomer@example.com");
  await page.keyboard.press("Enter");
  await page.getByText("Copy it now").waitFor();
  await expectUsable(page, "members");
  await page.getByLabel("viewer: change").click();
  await expectUsable(page, "members-menu");
  await page.getByRole("link", { name: "Keys" }).click();
  await page.getByLabel("Name", { exact: true }).fill("CI");
  await page.getByRole("button", { name: "Create key" }).click();
  await page.getByText("Copy it now").waitFor();
  await expectUsable(page, "keys");
  for (const tab of ["clients", "audit", "export", "projects"]) {
    await page.goto(`${owner.home}/settings/${tab}`);
    await expectUsable(page, tab);
  }
  await page.goto("/account");
  await expectUsable(page, "account");
  await first.goto("/account/delete");
  await expectUsable(first, "delete-account");
});
