import { scryptSync } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect, inject, test } from "vitest";
import { digest } from "../../src/core/digest.ts";
import { MAX_DEVICE_CODES, MAX_UNAPPROVED_CLIENTS } from "../../src/db/oauth.ts";
import { launchGateway } from "../support/gateway.ts";
import { asOperator, PASSWORD, person, visitor } from "../support/visitor.ts";
import { publish } from "./support/documents.ts";
import { DEVICE_GRANT, oauthAt } from "./support/oauth.ts";

// A gateway of its own, because these stop its database, and move its rows back in time.

const { origin, certificate } = inject("documents");
const gateway = await launchGateway({
  DEJABUG_SIGNUP: "open",
  DEJABUG_TRUSTED_CLIENT_HOSTS: new URL(origin).host,
  NODE_EXTRA_CA_CERTS: certificate,
});
afterAll(gateway.remove);
const oauth = oauthAt(gateway.url);

test("the first run prints a link that signs the owner in", async () => {
  const page = await visitor(gateway.url).open(/http\S+\/password\/\w+/.exec(gateway.printed())[0]);
  expect((await page.press("Set password", { password: PASSWORD })).text).toContain("Signed in as owner@localhost");
});

test("open sign-up makes an account, and cannot take one", async () => {
  const signUp = async (email: string, password = "a password of its own") =>
    (await visitor(gateway.url).open("/sign-up")).press("Create account", { email, password });
  expect((await signUp("new@example.com")).text).toContain("Signed in as new@example.com");
  const second = await signUp("new@example.com", "another person's password");
  expect(second.text, "an unverified account does not hold its address").toContain("Signed in as new@example.com");
  expect((await signUp("OWNER@localhost")).text).toContain("has an account already");
});

test("with Postgres down, a token that was never used works, and a refresh gets 503 and works later", async () => {
  const { access_token, refresh } = await oauth.connect(await person({ gateway }));
  const startDatabase = await gateway.stopDatabase();
  const refusal = refresh();
  expect((await oauth.call(access_token, "debug_error")).debug_log_id).toBeTruthy();
  await sleep(3_100);
  expect((await oauth.call(access_token)).state).toBe("seen");
  await startDatabase();
  expect(await refusal).toMatchObject({ status: 503, error: "temporarily_unavailable" });
  await expect.poll(async () => (await refresh()).status).toBe(200);
});

test("what should end with time does, what strangers store is capped, and no secret is stored", async () => {
  const user = await oauth.login(await person({ gateway, team: "acme" }));
  const [raced, kept, idle] = [await oauth.connect(user), await oauth.connect(user), await oauth.connect(user)];
  const successor = await raced.refresh();
  const late = await oauth.authorize(user);
  const [broken, renamed] = [await publish(), await publish()];
  for (const { id } of [broken, renamed]) await oauth.authorize(user, { clientId: id });
  await broken.serve({}, { status: 500 });
  await renamed.serve({ client_name: "A new name" });
  const client_id = "dejabug-cli";
  const { device_code } = await oauth.post("/oauth/device", { client_id });
  const links = [
    (await user.api("/teams/acme/invite", { email: "late@example.com" })).url,
    (await asOperator("/reset-password", { email: user.email }, gateway)).url,
  ];
  const gone = await person({ gateway });

  const oldSession = "a".repeat(40);
  // As 0.2.0 stored it, with a salt of its own.
  const salt = "5".repeat(32);
  const derived = scryptSync("a password of 0.2.0", salt, 32, { N: 32_768, r: 8, p: 3, maxmem: 2 ** 26 });
  const oldHash = `scrypt:32768:8:3:${salt}:${derived.toString("hex")}`;
  const tables = ["grants", "api_keys", "sessions", "passwords", "password_links", "invitations", "device_codes"];
  const stored = await gateway.sql(
    ...tables.map((table) => `select * from ${table}`),
    "update grants set rotated_at = rotated_at - interval '6 minutes'",
    `update grants set rotated_at = now() - interval '91 days' where client_id = '${idle.client_id}'`,
    "update oauth_clients set saved_at = saved_at - interval '1 day'",
    ...["invitations", "password_links", "device_codes"].map((table) => `update ${table} set expires_at = now()`),
    `update sessions set expires_at = now() from users where user_id = id and email = '${gone.email}'`,
    `insert into sessions (hash, user_id, epoch, expires_at)
     select '${digest(oldSession)}', id, epoch, now() + interval '1 day' from users where email = '${user.email}'`,
    `update passwords set hash = '${oldHash}' from users where user_id = id and email = '${gone.email}'`,
    `insert into oauth_clients select 'app_' || n, '{}' from generate_series(1, ${MAX_UNAPPROVED_CLIENTS + 9}) n`,
    `insert into device_codes (hash, user_code, client_id, scopes, resource, expires_at)
     select n, n, '', '{}', '', now() - interval '1 day' from generate_series(1, ${MAX_DEVICE_CODES + 9}) n`,
  );
  const secrets = [PASSWORD, user.key, kept.refresh_token, device_code, user.cookies.get("dejabug_session")];
  for (const secret of [...secrets, ...links.map((link) => link.split("/").at(-1))]) {
    expect(JSON.stringify(stored)).not.toContain(secret);
  }

  expect((await raced.refresh()).error, "past its grace").toBe("invalid_grant");
  expect((await raced.refresh(successor.refresh_token)).error, "revoked by that reuse").toBe("invalid_grant");
  expect([(await late.redeem()).error, (await idle.refresh()).error]).toEqual(["invalid_grant", "invalid_grant"]);
  const poll = await oauth.post("/oauth/token", { grant_type: DEVICE_GRANT, client_id, device_code });
  expect(poll.error).toBe("expired_token");
  for (const link of links) expect((await user.open(link)).status).toBe(404);
  expect((await gone.open("/")).url.pathname).toBe("/sign-in");
  gone.cookies.set("dejabug_session", oldSession);
  expect((await gone.open("/")).url.pathname, "a cookie of 0.2.0, over HTTP").toBe("/sign-in");
  const back = await (await gone.open("/")).press("Sign in", { email: gone.email, password: "a password of 0.2.0" });
  expect(back.text).toContain(`Signed in as ${gone.email}`);
  expect((await user.open(oauth.request(broken.id).url)).text, "the last good copy").toContain("Published app");
  expect((await user.open(oauth.request(renamed.id).url)).text).toContain("A new name");

  await Promise.all([oauth.register(), oauth.post("/oauth/device", { client_id })]);
  expect((await kept.refresh()).status).toBe(200);
  const counts = ["oauth_clients where not approved", "device_codes"].map(
    (rows) => `select count(*)::int from ${rows}`,
  );
  expect(await gateway.sql(...counts)).toEqual([[{ count: MAX_UNAPPROVED_CLIENTS }], [{ count: MAX_DEVICE_CODES }]]);
});
