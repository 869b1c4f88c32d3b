import { setTimeout as sleep } from "node:timers/promises";
import { expect, inject, onTestFinished, test } from "vitest";
import { runCli, startCli } from "../support/cli.ts";
import { repository, trace } from "../support/projects.ts";
import { unique } from "../support/users.ts";
import { person } from "../support/visitor.ts";
import { oauthAt } from "./support/oauth.ts";

const oauth = oauthAt();
const people = await Promise.all(Array.from({ length: 3 }, async () => oauth.login(await person())));
const [owner, second, third] = people;

/** A new team of the owner's, with the second and third person in the given roles. */
async function newTeam(...roles: string[]) {
  const team = unique("team");
  const act = (who, action: string, body = {}) => who.api(`/teams/${team}/${action}`, body);
  const join = async (who, role: string) =>
    (await who.open((await act(owner, "invite", { email: who.email, role })).url)).press("Join");
  await owner.api("/teams", { team });
  for (const [at, role] of roles.entries()) await join(people[at + 1], role);
  const keyOf = (who, details = {}) => who.api("/keys", { workspace: team, ...details });
  return { team, act, join, keyOf };
}

async function relayOn(token: string) {
  const env = { DEJABUG_API_BASE: oauth.origin, DEJABUG_API_KEY: token };
  const relay = startCli(["relay", "--root", repository()], { env });
  onTestFinished(() => void relay.child.kill("SIGKILL"));
  await relay.said("ready");
  return relay;
}

test("a token reaches the workspace that was picked, and teammates cannot see a private one", async () => {
  const { team } = await newTeam("admin");
  const tokenFor = async (who, workspace) => (await oauth.connect(who, { consent: { workspace } })).access_token;
  const errorText = trace(unique("bug"));
  const stateFor = async (token) => (await oauth.call(token, "lookup_error", { errorText })).state;

  await oauth.call(await tokenFor(second, "private"), "debug_error", { errorText });
  expect([await stateFor(await tokenFor(owner, team)), await stateFor(await tokenFor(owner, "private"))]).toEqual([
    "unseen",
    "unseen",
  ]);
  await oauth.call(await tokenFor(second, team), "debug_error", { errorText });
  expect(await stateFor(await tokenFor(owner, team))).toBe("seen");

  const privateKey = await second.api("/keys", {});
  expect(JSON.stringify(await owner.api(`/keys?workspace=${team}`))).not.toContain(privateKey.key_id);
  expect((await owner.api("/keys/revoke", { id: privateKey.key_id })).status).toBe(404);
});

test("a viewer reads, and cannot write, link or run a relay, by token or by key", async () => {
  const { team, keyOf } = await newTeam("viewer");
  const { access_token } = await oauth.connect(second, { consent: { workspace: team } });
  const { api_key } = await keyOf(second);
  for (const token of [access_token, api_key]) {
    expect((await oauth.call(token)).state).toBe("unseen");
    for (const tool of ["debug_error", "report_outcome", "read_file"]) {
      expect((await oauth.call(token, tool)).error.message).toContain("a viewer can only read");
    }
    await expect(relayOn(token)).rejects.toThrow("a viewer can only read");
  }
  expect((await oauth.api(api_key, "/projects/link", {})).status).toBe(403);
});

test("each role manages only those that it may", async () => {
  const { team, act, keyOf } = await newTeam("admin", "member");
  const [admin, member, email] = [second, third, "new@example.com"];
  for (const [who, action, body] of [
    [member, "invite", { email }],
    [member, "role", { email: member.email, role: "admin" }],
    [member, "remove", { email: admin.email }],
    [admin, "invite", { email, role: "owner" }],
    [admin, "role", { email: admin.email, role: "owner" }],
    [admin, "role", { email: owner.email, role: "viewer" }],
    [admin, "remove", { email: owner.email }],
  ]) {
    expect((await act(who, action, body)).status, `${action} ${JSON.stringify(body)}`).toBe(403);
  }
  expect((await member.api(`/audit?workspace=${team}`)).status).toBe(403);

  const [ownersKey, membersKey] = [await keyOf(owner), await keyOf(member)];
  expect((await member.api(`/keys?workspace=${team}`)).keys).toMatchObject([{ id: membersKey.key_id }]);
  expect((await admin.api("/keys/revoke", { id: ownersKey.key_id })).status).toBe(404);
  expect((await admin.api("/keys/revoke", { id: membersKey.key_id })).status).toBe(200);
});

test("to an outsider, a team looks like one that does not exist", async () => {
  const { team } = await newTeam();
  const answersFor = async (name: string) => {
    const answers = await Promise.all([
      second.api(`/teams/${name}`),
      second.api(`/teams/${name}/invite`, { email: second.email }),
      second.api(`/audit?workspace=${name}`),
      second.api("/keys", { workspace: name }),
    ]);
    return answers.map(({ status, error }) => [status, error.message.replace(name, "")]);
  };
  expect(await answersFor(team)).toEqual(await answersFor("no-such-team"));
});

test("the last owner can neither leave nor step down, even when two owners try at once", async () => {
  const { act, join } = await newTeam();
  expect((await act(owner, "leave")).error.message).toContain("last owner");
  expect((await act(owner, "role", { email: owner.email, role: "admin" })).error.message).toContain("last owner");

  await join(second, "owner");
  await join(third, "owner");
  const answers = await Promise.all(people.map((who) => act(who, "leave")));
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 200, 400]);
});

test("an invitation ends when it is cancelled or replaced, or its sender may no longer send it", async () => {
  const { act } = await newTeam("admin");
  const invite = async (who, email: string) => (await act(who, "invite", { email })).url;
  const links = [
    await invite(owner, "a@example.com"),
    await invite(owner, "b@example.com"),
    await invite(second, "c@example.com"),
  ];
  await act(owner, "remove", { email: "a@example.com" });
  links.push(await invite(owner, "b@example.com"));
  await act(owner, "role", { email: second.email, role: "member" });
  expect(await Promise.all(links.map(async (link) => (await third.open(link)).status))).toEqual([404, 404, 404, 200]);
});

test("within 5 s, each way of ending access stops its calls and closes its relays, and no others", async () => {
  const [removal, demotion, rest] = [await newTeam("member"), await newTeam("member"), await newTeam("member")];
  const tokenIn = ({ team }) => oauth.connect(second, { consent: { workspace: team } });
  const [removed, disconnected, revokedKey] = [await tokenIn(removal), await tokenIn(rest), await rest.keyOf(second)];
  const ending = [
    removed.access_token,
    (await removal.keyOf(second)).api_key,
    disconnected.access_token,
    revokedKey.api_key,
  ];
  const [demoted, kept] = [(await demotion.keyOf(second)).api_key, (await rest.keyOf(second)).api_key];
  const [keptRelay, ...relays] = await Promise.all([kept, demoted, ...ending].map(relayOn));
  const expiring = (await rest.keyOf(second, { expires_in: 10 })).api_key;
  relays.push(await relayOn(expiring));
  for (const token of [...ending, expiring, demoted]) expect((await oauth.call(token)).status).toBe(200);

  const { clients } = await second.api("/clients");
  await removal.act(owner, "remove", { email: second.email });
  await demotion.act(owner, "role", { email: second.email, role: "viewer" });
  await second.api("/clients/revoke", { id: clients.find(({ workspace }) => workspace === rest.team).id });
  await second.api("/keys/revoke", { id: revokedKey.key_id });
  await sleep(5_000);

  for (const token of ending) expect((await oauth.call(token)).status).toBe(401);
  expect((await oauth.call(demoted, "debug_error")).error.code).toBe("forbidden");
  expect((await Promise.all(relays.map(({ ended }) => ended))).map(({ stderr }) => stderr.split(".")[0])).toEqual([
    "You are now a viewer of this team, and a viewer runs no relay",
    "You are no longer in this team",
    "You are no longer in this team",
    "This sign-in was revoked",
    "This key was revoked",
    "This key has expired",
  ]);
  expect((await oauth.call(expiring)).status).toBe(401);
  expect((await oauth.call(kept, "read_file", { path: "main.mjs" })).content).toContain("total");
  expect(keptRelay.printed.stdout).not.toContain("Dialling again");

  await removal.join(second, "member");
  await demotion.act(owner, "role", { email: second.email, role: "member" });
  expect((await removed.refresh()).error).toBe("invalid_grant");
  await expect.poll(async () => (await oauth.call(demoted, "debug_error")).debug_log_id).toBeTruthy();
  expect((await oauth.call(ending[1])).status).toBe(401);
});

test("a key has only its scopes, and cannot manage the account", async () => {
  const { api_key } = await owner.api("/keys", { scopes: ["memory:read"] });
  expect((await oauth.call(api_key, "debug_error")).error.code).toBe("forbidden");
  expect((await oauth.api(owner.key, "/account/keys", {})).status).toBe(403);
  expect((await owner.api("/keys", { scopes: ["account"] })).status).toBe(400);
});

test("the audit trail has each change once, with who made it, and none that was refused", async () => {
  const { team, act, keyOf } = await newTeam("member");
  const { key_id } = await keyOf(second, { name: "CI", scopes: ["relay"] });
  for (let repeat = 0; repeat < 2; repeat++) await owner.api("/keys/revoke", { id: key_id });
  const { refresh } = await oauth.connect(second, { consent: { workspace: team, scope: "relay" } });
  await refresh((await refresh()).refresh_token);
  await refresh();
  await act(second, "remove", { email: owner.email });
  await act(owner, "role", { email: second.email, role: "admin" });
  await act(second, "leave");

  const { entries } = await owner.api(`/audit?workspace=${team}`);
  const grant = expect.stringMatching(/^grt_/);
  expect(entries.toReversed().map(({ actor, action, subject, detail }) => [actor, action, subject, detail])).toEqual([
    [owner.email, "team_created", team, null],
    [owner.email, "member_invited", second.email, "member"],
    [second.email, "invitation_accepted", second.email, "member"],
    [second.email, "key_created", key_id, "CI: relay"],
    [owner.email, "key_revoked", key_id, null],
    [second.email, "client_connected", grant, "Test app: relay"],
    ["gateway", "client_revoked", grant, "a refresh token was used twice"],
    [owner.email, "role_changed", second.email, "member to admin"],
    [second.email, "member_left", second.email, null],
  ]);
  expect((await owner.api(`/audit?workspace=${team}&before=${entries.at(-2).seq}`)).entries).toHaveLength(1);
});

test("the audit trail has the operator's change of limits, and not a look at them", async () => {
  const { team } = await newTeam();
  const limit = (...flags: string[]) => runCli(["admin", "limit", team, ...flags, "--data", inject("gateway").dataDir]);
  await limit("--daily", "10", "--monthly", "default");
  await limit();

  expect((await owner.api(`/audit?workspace=${team}`)).entries).toMatchObject([
    { actor: "operator", action: "limit_changed", subject: team, detail: "daily 10, monthly default" },
    { action: "team_created" },
  ]);
});
