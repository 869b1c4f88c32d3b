import { describe, expect, test } from "vitest";
import { dashboard } from "../../src/gateway/web/dashboard-routes.ts";
import { oauthAt } from "../accounts/support/oauth.ts";
import { repository, trace } from "../support/projects.ts";
import { unique } from "../support/users.ts";
import { visitor } from "../support/visitor.ts";
import { member } from "./support.ts";

const MARK = "onlyforitsworkspace";
const W = "/w/:workspace";
const ERROR = `${W}/errors/:project/:signature`;

/** Who is the least that may use each route. `self` is any member, on what is their own. */
const ROUTES = {
  self: [
    ...["/", "/account", "/account/delete"].map((path) => `GET ${path}`),
    ...["/account", "/account/delete", "/disconnect"].map((path) => `POST ${path}`),
    ...["/relays/disconnect", "/settings/members/leave", "/settings/keys"].map((path) => `POST ${W}${path}`),
    ...["/settings/keys/revoke", "/settings/clients/revoke"].map((path) => `POST ${W}${path}`),
  ],
  viewer: [
    ...["", "/connect", "/errors", "/logs", "/logs/:id", "/sessions", "/sessions/:id", "/feedback", "/patterns"],
    ...[
      "/ci",
      "/relays",
      "/settings",
      "/settings/members",
      "/settings/clients",
      "/settings/keys",
      "/settings/projects",
    ],
  ]
    .map((path) => `GET ${W}${path}`)
    .concat(`GET ${ERROR}`),
  member: [
    ...["fix", "forget"].map((path) => `GET ${ERROR}/${path}`),
    ...["fix", "verdict", "retract", "restore", "forget"].map((path) => `POST ${ERROR}/${path}`),
  ],
  admin: [
    ...["audit", "export", "projects/:project/delete"].map((path) => `GET ${W}/settings/${path}`),
    ...["members", "members/role", "members/withdraw", "members/remove", "export", "projects/:project/delete"].map(
      (path) => `POST ${W}/settings/${path}`,
    ),
  ],
  owner: ["GET", "POST"].map((method) => `${method} /account/teams/:id/delete`),
};
const ALL = Object.values(ROUTES).flat();

/** An owner with one of everything, and all that an outsider could have learned of it. */
async function victim() {
  const owner = await member();
  const { agent, open, home } = owner;
  await agent.relay(repository({ name: MARK }));
  await agent.report(await agent.debug(trace(MARK)), "worked_modified", { finalFix: MARK, toolFeedback: MARK });
  const { session_id } = await agent.call("start_debug_session", { title: MARK });
  await oauthAt().connect(owner, { consent: { workspace: owner.team } });
  await (await open(`${home}/settings`)).press("Invite", { email: `${MARK}@example.com`, role: "member" });
  await expect.poll(async () => (await open(`${home}/feedback`)).text).toContain(MARK);

  const { url } = await agent.lookup(trace(MARK));
  const [project, signature] = url.split("/").slice(-2);
  const sent = async (path: string, button: string, field = "id") => (await open(path)).form(button).body.get(field);
  const ids = {
    logs: /log_\w+/.exec((await open(`${home}/logs`)).html)[0],
    sessions: session_id,
    relays: await sent(`${home}/relays`, "Disconnect"),
    teams: /teams\/(\w+)\/delete/.exec((await open(`${home}/settings`)).html)[1],
    keys: agent.keyId,
    clients: await sent(`${home}/settings/clients`, "Disconnect"),
  };
  const fix = await sent(url, "Retract", "fix");

  /** Sends a route all that it could want, under `workspace`. */
  async function aim(browser, route: string, workspace: string, changes = {}) {
    const [method, pattern] = route.split(" ");
    const id = Object.entries(ids).find(([kind]) => pattern.includes(kind))?.[1] ?? ids.clients;
    const names = { workspace, project, signature, id };
    const path = pattern.replace(/:(\w+)/g, (_, name) => names[name]);
    if (method === "GET") return browser.open(path);
    const { html } = await browser.open("/account");
    const body = new URLSearchParams({
      form_token: /name="form_token" value="([^"]*)"/.exec(html)[1],
      ...{ id, fix, held: "no", text: "planted", team: owner.team, role: "viewer", confirmed: "yes" },
      email: path.endsWith("withdraw") ? `${MARK}@example.com` : owner.email,
      confirm: { true: "yes", false: path.includes("projects") ? MARK : owner.email }[path.endsWith("forget")],
      ...changes,
    });
    return browser.open(path, { method, body });
  }

  const state = async () => ({
    memory: await agent.lookup(trace(MARK)),
    file: await agent.call("read_file", { path: "main.mjs" }),
    trail: (await open(`${home}/settings/audit`)).text.replace(/just now|\d+ min\. ago/g, ""),
  });
  return { ...owner, aim, state };
}

async function joining(target, role: string) {
  const joined = await member({ team: target.team });
  await target.aim(target, `POST ${W}/settings/members/role`, target.team, { email: joined.email, role });
  return joined;
}

/** Runs `work`, and checks that it left the victim as they were. */
async function harmless(target, work: () => Promise<void>) {
  const before = await target.state();
  await work();
  expect(await target.state()).toEqual(before);
}

test("the matrix has every route", () => {
  const served = dashboard.routes
    .filter(({ method }) => method !== "ALL")
    .map(({ method, path }) => `${method} ${path}`);
  expect([...new Set(served)].sort()).toEqual(ALL.toSorted());
});

describe("to the owner of another team", () => {
  test("each route of a workspace answers as if there were no such workspace", async () => {
    const [target, outsider] = [await victim(), await member()];
    await harmless(target, async () => {
      const missing = unique("team");
      for (const route of ALL.filter((each) => each.includes(W))) {
        const [theirs, none] = [
          await target.aim(outsider, route, target.team),
          await target.aim(outsider, route, missing),
        ];
        expect([theirs.status, theirs.text], route).toEqual([404, none.text]);
      }
    });
  });

  test("its ids reach nothing from their own workspace", async () => {
    const [target, outsider] = [await victim(), await member()];
    await harmless(target, async () => {
      for (const route of ALL) {
        const { status, html } = await target.aim(outsider, route, outsider.team, { confirm: "yes" });
        if (/:id|:project|revoke|relays\/disconnect/.test(route)) expect(status, route).toBe(404);
        expect(status, route).toBeLessThan(500);
        expect(html.replaceAll(`${MARK}@`, ""), route).not.toContain(MARK);
      }
    });
  });
});

test("a user's own other workspace shows nothing of this one", async () => {
  const target = await victim();
  for (const route of ALL.filter((each) => each.startsWith(`GET ${W}`)))
    expect((await target.aim(target, route, "private")).html, route).not.toContain(MARK);
});

test("without a sign-in, or without a form's token, no route does anything", async () => {
  const target = await victim();
  const guest = visitor();
  await harmless(target, async () => {
    for (const route of ALL) {
      expect((await target.aim(guest, route, target.team)).url.pathname, route).toBe("/sign-in");
      if (route.startsWith("POST"))
        expect((await target.aim(target, route, target.team, { form_token: "" })).status, route).toBe(403);
    }
  });
});

test.each([
  ["viewer", [...ROUTES.member, ...ROUTES.admin], ROUTES.viewer],
  ["member", ROUTES.admin, [...ROUTES.viewer, ...ROUTES.member]],
  ["admin", [], [...ROUTES.viewer, ...ROUTES.member, ...ROUTES.admin]],
])("a %s is refused what the role does not allow, and what is the owner's own", async (role, refused, allowed) => {
  const target = await victim();
  const joined = await joining(target, role);
  const statusOf = async (route: string) => (await target.aim(joined, route, target.team)).status;
  await harmless(target, async () => {
    for (const route of [...refused, ...ROUTES.owner]) expect(await statusOf(route), route).toBe(403);
    for (const route of allowed.filter((each) => each.startsWith("GET")))
      expect(await statusOf(route), route).toBe(200);
    for (const route of ROUTES.self.filter((each) => /revoke|relays/.test(each)))
      expect(await statusOf(route), route).toBe(404);
    for (const path of ["role", "remove"]) expect(await statusOf(`POST ${W}/settings/members/${path}`)).toBe(403);
  });
});

test("the matrix's own requests do their work for the owner", async () => {
  const target = await victim();
  for (const path of ["errors", "logs/:id", "sessions/:id", "feedback", "relays", "errors/:project/:signature"])
    expect((await target.aim(target, `GET ${W}/${path}`, target.team)).text, path).toContain(MARK);
  for (const path of [
    ...[`${ERROR}/verdict`, `${ERROR}/retract`, `${ERROR}/restore`, `${ERROR}/forget`, `${W}/relays/disconnect`],
    ...["clients/revoke", "keys/revoke", "members/withdraw", "projects/:project/delete"].map(
      (each) => `${W}/settings/${each}`,
    ),
  ])
    expect((await target.aim(target, `POST ${path}`, target.team)).html, path).toContain('role="status"');
});
