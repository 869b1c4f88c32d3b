import { spawnSync } from "node:child_process";
import { createServer as createHttpServer, request } from "node:http";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { CLEAN_ENV, REPOSITORY, startCli } from "../support/cli.ts";
import { launchGateway } from "../support/gateway.ts";
import { listen } from "../support/listen.ts";
import { clone, commit, failureOf, git, repository, SHOP, trace, write } from "../support/projects.ts";
import { newUser, unique } from "../support/users.ts";
import { dejabug, developer, FIXED, fingerprint, PATCH } from "./support.ts";

const RUN = ["run", "--", "node", "main.mjs"];
const show = async (user, root: string, error: string) =>
  JSON.parse((await dejabug(user, root, ["memory", "show", "--json"], { stdin: error })).stdout);

test("it records a failure, learns the fix at the pass, and shows a teammate the diff", async () => {
  const team = unique("team");
  const [dev, teammate, root] = [await newUser({ team }), await newUser({ team }), repository()];
  const [error, before] = [failureOf(root), fingerprint(root)];
  expect(await dejabug(dev, root, RUN)).toMatchObject({
    code: 1,
    stdout: "",
    stderr: `${error}Dejabug: This error is new to the project.\n`,
  });
  expect(fingerprint(root)).toBe(before);

  write(root, FIXED);
  expect(await dejabug(dev, root, RUN)).toMatchObject({
    code: 0,
    stdout: "5\n",
    stderr: expect.stringContaining("Learned the fix"),
  });
  expect((await dejabug(dev, root, RUN)).stderr).toBe("");
  const { stderr } = await dejabug(teammate, clone(root), RUN);
  expect(stderr).toContain(`observed by ${dev.email}`);
  expect(stderr).toContain("does not have it. Its diff applies.\n");
  expect(stderr).toContain("  | +  return order.sum - (order.coupon?.amount ?? 0);\n");
  expect(await show(dev, root, error)).toMatchObject({ state: "confirmed", seen_count: 2, fix: { diff: PATCH } });
});

/** Stands before the gateway, and lists what each run sends. */
async function countRequests() {
  const paths: string[] = [];
  const server = createHttpServer((incoming, response) => {
    const { url, method, headers } = incoming;
    paths.push(url);
    const passed = request(inject("gateway").url + url, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(passed.on("error", () => response.destroy()));
  });
  const env = { DEJABUG_API_BASE: `http://127.0.0.1:${await listen(server)}` };
  return async (user, root: string) => {
    const { stderr } = await dejabug(user, root, RUN, { env });
    // On a busy machine the real gateway can be slow enough to be asked for its health. The next test counts that too.
    return { stderr, paths: paths.splice(0).filter((path) => path !== "/health") };
  };
}

test("a failure is looked up and recorded in one request, and in two when a stored diff must be compared", async () => {
  const team = unique("team");
  const [dev, root, run] = [await newUser({ team }), repository(), await countRequests()];
  const [error, unfixed] = [failureOf(root), clone(root)];
  const SIGHTING = "/api/memory/sightings";
  expect(await run(dev, root)).toEqual({ stderr: expect.stringContaining("is new"), paths: [SIGHTING] });
  expect((await run(dev, write(root, FIXED))).paths).toEqual(["/api/memory/proofs"]);

  const shown = expect.stringContaining("Its diff applies.");
  const reader = await newUser({ team, scopes: ["memory:read"] });
  expect(await run(reader, unfixed)).toEqual({ stderr: shown, paths: [SIGHTING] });
  expect(await run(dev, unfixed)).toEqual({ stderr: shown, paths: [SIGHTING, SIGHTING] });
  expect(await show(dev, root, error)).toMatchObject({ state: "confirmed", seen_count: 2 });
});

// Tried again if it fails, since on a busy machine even this stand-in can be slow enough to be asked for its health.
test.each([
  ["a prompt gateway gets one request for a failure", SHOP, 0, ["/api/memory/sightings"], "is new"],
  ["a prompt gateway gets none for a pass", { ...SHOP, ...FIXED }, 0, [], ""],
  [
    "a slow gateway is asked if it is there, and waited for",
    SHOP,
    1_500,
    ["/api/memory/sightings", "/health"],
    "is new",
  ],
])("%s", { retry: 2 }, async (_, files, delayMs, expected, said) => {
  const lookup = { state: "unseen", signature: "s", project: "shop", seen_count: 0, failed_fixes: [], similar: [] };
  const paths: string[] = [];
  const server = createHttpServer(({ url }, response) => {
    paths.push(url);
    setTimeout(() => response.end(JSON.stringify({ lookup })), url === "/health" ? 0 : delayMs);
  });
  const env = { DEJABUG_API_BASE: `http://127.0.0.1:${await listen(server)}` };
  const { stderr } = await dejabug({ key: "key" }, repository({ files }), RUN, { env });
  expect({ paths, stderr }).toEqual({ paths: expected, stderr: said && expect.stringContaining(said) });
});

test("a failure that it watched is one that debug_verify can prove", async () => {
  const dev = await developer();
  await dejabug(dev, dev.root, RUN);
  commit(dev.edit(FIXED));
  expect(await dev.verify()).toMatchObject({ verdict: "verified", fix: { diff: PATCH } });
});

test("input, every byte of output and the exit code pass through, to a slow reader too", async () => {
  const dev = await newUser();
  const script =
    "process.stdin.pipe(process.stdout); process.stdout.write(Buffer.alloc(3e6, 0xff)); process.exitCode = 42;";
  const cli = `"${process.execPath}" "${join(REPOSITORY, "dist/cli.js")}" run -- node -e '${script}'`;
  const env = { ...CLEAN_ENV, DEJABUG_API_BASE: inject("gateway").url, DEJABUG_API_KEY: dev.key };
  const { stdout, stderr } = spawnSync("sh", ["-c", `(${cli}; echo "code $?" >&2) | (sleep 1; cat)`], {
    cwd: repository(),
    env,
    input: "typed",
    maxBuffer: 1e7,
  });
  expect(stdout.equals(Buffer.concat([Buffer.alloc(3e6, 0xff), Buffer.from("typed")]))).toBe(true);
  expect(String(stderr)).toContain("code 42");
  expect(await dejabug(dev, repository(), ["run", "--", "no-such-program"])).toMatchObject({
    code: 127,
    stderr: "no-such-program: command not found\n",
  });
});

test("two streams bound for one place keep their order, and a background child's output still arrives", async () => {
  const script = "for n in 1 2 3; do echo o$n; echo e$n >&2; done; (sleep 2; echo late) &";
  const cli = `"${process.execPath}" "${join(REPOSITORY, "dist/cli.js")}" run -- sh -c '${script}' 2>&1`;
  const { stdout } = spawnSync("sh", ["-c", cli], {
    cwd: repository(),
    env: { ...CLEAN_ENV, DEJABUG_API_BASE: inject("gateway").url },
    encoding: "utf8",
  });
  expect(stdout).toBe("o1\ne1\no2\ne2\no3\ne3\nlate\n");
});

test("neither stashing broken work nor swallowing the error is learned", async () => {
  const [dev, root] = [await newUser(), repository({ files: { ...SHOP, ...FIXED } })];
  await dejabug(dev, write(root, SHOP), RUN);
  write(root, {
    "main.mjs": 'import { total } from "./src/cart.mjs";\ntry { total({}); } catch (error) { console.error(error); }\n',
  });
  expect((await dejabug(dev, root, RUN)).stderr).toContain("still prints the error");
  git(root, "stash");
  expect((await dejabug(dev, root, RUN)).stderr).toContain("stashed");
});

test("a command that is stopped is passed the signal, and is not recorded", async () => {
  const dev = await newUser();
  const cli = startCli(["run", "--", "node", "-e", "console.log('up'); setInterval(() => {}, 1000)"], {
    cwd: repository(),
    env: { DEJABUG_API_BASE: inject("gateway").url, DEJABUG_API_KEY: dev.key },
  });
  await cli.said("up");
  cli.child.kill("SIGTERM");
  expect((await cli.ended).stderr).toBe("");
  expect(cli.child.signalCode).toBe("SIGTERM");
});

test("a gateway that is silent, or no key, never fails the command, and the fix is sent later", async () => {
  const [dev, root] = [await newUser(), repository()];
  const error = failureOf(root);
  const silent = {
    env: {
      DEJABUG_API_BASE: `http://127.0.0.1:${await listen(createServer((socket) => socket.on("error", () => {}).resume()))}`,
    },
  };
  expect(await dejabug({ key: "" }, root, RUN)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("dejabug login"),
  });
  expect(await dejabug(dev, root, RUN, silent)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("did not answer"),
  });
  write(root, FIXED);
  expect(await dejabug(dev, root, RUN, silent)).toMatchObject({ code: 0, stdout: "5\n" });

  write(root, { "later.mjs": "export const unrelated = 1;\n" });
  await dejabug(dev, root, RUN);
  expect((await show(dev, root, error)).fix.diff).toBe(PATCH);
});

test.each([
  [
    "a pull",
    "HEAD has moved",
    (root) => {
      const upstream = write(clone(root), FIXED);
      commit(upstream);
      git(root, "pull", upstream);
    },
  ],
  [
    "a large change",
    "too large",
    (root) =>
      write(root, {
        "src/cart.mjs": `${FIXED["src/cart.mjs"]}${"Math.random();\n".repeat(201)}`,
      }),
  ],
])("%s is not learned as a fix", async (_, reason, change) => {
  const [dev, root] = [await newUser(), repository()];
  const error = failureOf(root);
  await dejabug(dev, root, RUN);
  change(root);
  expect(await dejabug(dev, root, RUN)).toMatchObject({ code: 0, stderr: expect.stringContaining(reason) });
  expect((await show(dev, root, error)).state).toBe("seen");
});

test("an edit made while a service was down is not its fix", async () => {
  const dev = await newUser();
  const root = repository({
    files: { "main.mjs": 'if (!process.env.UP) throw new Error("connect ECONNREFUSED 127.0.0.1:5432");\n' },
  });
  await dejabug(dev, root, RUN);
  write(root, { "feature.mjs": "export const one = 1;\n" });
  expect((await dejabug(dev, root, RUN, { env: { UP: "1" } })).stderr).toContain("no fix was learned");
});

test("in CI it looks up and records, and learns nothing", async () => {
  const [dev, root, inCi] = [await newUser(), repository(), { env: { CI: "true" } }];
  const error = failureOf(root);
  await dejabug(dev, root, RUN, inCi);
  write(root, FIXED);
  expect((await dejabug(dev, root, RUN, inCi)).stderr).toBe("");
  expect(await show(dev, root, error)).toMatchObject({ state: "seen", seen_count: 1 });
});

test("a fix can be retracted and stays as history, by a member and not by a reader or another team", async () => {
  const team = unique("team");
  const dev = await developer({ user: { team } });
  const error = dev.error();
  await dev.teach(error, "Delete the cart.");
  const retract = (user) => dejabug(user, dev.root, ["memory", "retract"], { stdin: error });
  expect((await retract(await newUser({ team, scopes: ["memory:read"] }))).stderr).toContain("memory:write");
  expect((await retract(await newUser())).stderr).toContain("has no fix for that error");

  expect(await retract(dev)).toMatchObject({ code: 0, stdout: expect.stringContaining("Retracted") });
  const lookup = await dev.lookup(error);
  expect([lookup.state, lookup.fix, lookup.earlier_fixes]).toMatchObject([
    "seen",
    undefined,
    [{ text: "Delete the cart.", ended: "retracted" }],
  ]);
});

test("a forgotten error leaves only a tombstone, in the object and in Postgres", async ({ onTestFinished }) => {
  const gateway = await launchGateway();
  onTestFinished(() => gateway.remove());
  const [dev, root] = [await newUser({ gateway }), repository({ files: SHOP })];
  await dev.teach(trace("kept"), "Keep this.", { project: "api" });
  const answer = await dev.debug(trace("private"), { project: "api" });
  await dev.report(answer, "worked_modified", { finalFix: "A private fix." });

  const env = { DEJABUG_API_BASE: gateway.url };
  expect(
    (await dejabug(dev, root, ["memory", "forget", answer.error.signature, "--project", "api"], { env })).code,
  ).toBe(0);
  expect(JSON.stringify(await dev.lookup(trace("private"), { project: "api" }))).toMatch(
    /^\{"state":"unseen"(?!.*private)/,
  );
  expect((await dev.fail("report_outcome", { debugLogId: answer.debug_log_id, result: "unused" })).code).toBe(
    "not_found",
  );

  await expect
    .poll(async () => (await dejabug(dev, root, ["admin", "outbox", "--data", gateway.dataDir, "--json"])).stdout)
    .toContain('"backlogs":[]');
  const [events, logs, outcomes] = await gateway.sql(
    "select event from memory_events order by seq",
    "select * from debug_logs",
    "select * from outcomes",
  );
  expect([events.map(({ event }) => event.type), logs.length, outcomes.length]).toEqual([
    ["sighted", "reported", "forgotten"],
    1,
    1,
  ]);
  expect(JSON.stringify([events, logs])).not.toContain("private");
});
