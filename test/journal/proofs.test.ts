import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, onTestFinished, test } from "vitest";
import { recognise } from "../../src/core/errors/recognise.ts";
import { fakeRelay } from "../support/fake-relay.ts";
import { launchGateway } from "../support/gateway.ts";
import { scratch, trace, write } from "../support/projects.ts";
import { unique } from "../support/users.ts";
import { admin, caughtUp, needsSqlite, newMarker, tablesWith } from "./support/storage.ts";
import { transferUser } from "./transfer-support.ts";

/** The fake relay's. */
const repository = { folderId: "fake", folderName: "fake" };
const project = "fake";
const LONG_AGO = 600_000;

const diff = (name: string) => `--- a/${name}.js\n+++ b/${name}.js\n@@ -1 +1 @@\n-old\n+${name}\n`;
const proof = (fields = {}) => ({
  id: randomUUID().replaceAll("-", ""),
  text: trace(),
  command: "npm test",
  diff: diff("cart"),
  omitted: [],
  ...fields,
});

async function developer(options = {}) {
  const user = await transferUser(options);
  async function post(path: string, body: object) {
    const response = await fetch(`${(options.gateway ?? inject("gateway")).url}/api/memory/${path}`, {
      method: "POST",
      headers: { ...user.headers, "content-type": "application/json" },
      body: JSON.stringify({ repository, ...body }),
    });
    const answer = await response.json();
    expect(response.status, JSON.stringify(answer)).toBe(200);
    return answer;
  }
  return {
    ...user,
    post,
    prove: (...proofs) => post("proofs", { proofs }),
    sight: (text: string) => post("sightings", { text, command: "npm test", witness: {} }),
    known: (text = trace()) => post("lookup", { text }),
  };
}

/** What `node --test` prints of one failing test for each word. */
function failing(words: string[], reporter = "spec") {
  const tests = words.map(
    (word, at) => `test("case ${"abc"[at]}", () => {\n  throw new Error("no ${word} in stock");\n});\n`,
  );
  const cwd = write(scratch(), { "shop.test.mjs": `import { test } from "node:test";\n${tests.join("")}` });
  return spawnSync(process.execPath, ["--test", `--test-reporter=${reporter}`], { cwd, encoding: "utf8" }).stdout;
}

test("a control is shown wherever the fix is, and survives a backup", async () => {
  const dev = await developer();
  await dev.prove(proof({ diff: diff("theme") }));
  expect((await dev.known()).fix).toMatchObject({ controlled: false, text: expect.stringContaining("not run again") });
  await dev.prove(proof({ diff: diff("cart") + diff("notes") }));
  await dev.prove(proof({ controlled: true }));
  const shown = {
    fix: { controlled: true, diff: diff("cart"), text: expect.stringContaining("Each hunk is needed") },
    other_fixes: [{ controlled: false, diff: diff("theme") }],
  };
  expect(await dev.lookup(trace(), { project })).toMatchObject(shown);
  expect(await dev.debug(trace(), { project })).toMatchObject({ memory: shown, fixes: [{ controlled: true }] });

  const moved = await developer();
  await moved.importFile(await dev.backup());
  expect(await moved.known()).toMatchObject(shown);
});

test("each failure of one text gets only the diff that fixes it", async () => {
  const dev = await developer();
  const text = failing(["pears", "plums", "figs"]);
  const [pears, plums] = recognise(text).errors;
  const proofs = [pears, plums].map(({ signature }, at) => proof({ text, diff: diff(`f${at}`), fixes: [signature] }));
  expect(await dev.prove(...proofs)).toEqual({
    project,
    fixes: [pears, plums].map(({ headline, signature }, at) => ({
      proof: proofs[at].id,
      headline,
      signature,
      fix: expect.any(Number),
    })),
  });
  expect(await dev.known(text)).toMatchObject({
    fix: { diff: diff("f0") },
    other_errors: [{ fix: { text: expect.stringContaining("+f1") } }, { state: "unseen" }],
  });
});

test.each(["API", "debug_verify"])(
  "a proof that comes first by %s and then the other way counts once",
  async (first) => {
    const dev = await developer();
    await dev.sight(trace());
    const answer = await dev.debug(trace(), { project });
    const sent = proof({ controlled: true, logId: answer.debug_log_id });
    const relay = await fakeRelay(dev);
    async function verify() {
      const [asked, verified] = [relay.nextAsk(), dev.call("debug_verify", { command: "npm test", project })];
      relay.reply(await asked, {
        verdict: "verified",
        reason: "",
        passed: true,
        output: "",
        proofs: [sent],
        notes: [],
      });
      return (await verified).fix;
    }
    const ways = [
      async () => expect((await dev.prove(sent)).fixes).toHaveLength(1),
      async () => expect(await verify()).toMatchObject({ controlled: true, diff: sent.diff }),
    ];
    for (const send of first === "API" ? ways : ways.toReversed()) await send();
    expect((await dev.backup()).match(/"type":"observed"/g)).toHaveLength(1);
    await dev.report(answer, "worked_modified", { finalFix: "The log is settled, so this is not stored" });
    expect((await dev.known()).other_fixes).toBeUndefined();

    await dev.post("retract", { text: trace() });
    expect([(await dev.prove(sent)).fixes, await verify(), (await dev.known()).state]).toEqual([[], undefined, "seen"]);
  },
);

test("the CLI retracts the fix that one has stored, and leaves a teammate's", async () => {
  const team = unique("team");
  const [ana, ben] = [await developer({ team }), await developer({ team })];
  await ana.prove(proof({ controlled: true }));
  expect((await ben.prove(proof())).fixes[0]).not.toHaveProperty("fix");
  const [{ signature, fix }] = (await ben.prove(proof({ diff: diff("theme") }))).fixes;
  const retract = (which: string) => ben.cli("memory", "retract", signature, "--fix", which, "--project", project);

  expect(await retract(String(fix))).toMatchObject({ code: 0, stdout: expect.stringContaining(`by ${ben.email}`) });
  expect(await retract(String(fix))).toMatchObject({ code: 1, stderr: expect.stringContaining("no such fix") });
  expect((await retract("mine")).stderr).toContain("--fix takes the number");
  const left = await ana.known();
  expect([left.fix.author, left.other_fixes]).toEqual([ana.email, undefined]);
});

test("a forgotten error is learned again only from a failure seen since", async () => {
  const dev = await developer();
  const learned = async (fields = {}) => (await dev.prove(proof(fields))).fixes.length;
  await dev.sight(trace());
  await dev.post("forget", { text: trace() });
  expect([await learned(), await learned({ failedMsAgo: LONG_AGO })]).toEqual([0, 0]);
  expect((await dev.known()).state).toBe("unseen");
  await dev.sight(trace());
  expect([await learned({ failedMsAgo: LONG_AGO }), await learned()]).toEqual([0, 1]);

  await dev.post("forget", { text: trace() });
  await dev.known();
  expect(await learned({ failedMsAgo: 0 })).toBe(1);
});

test("after a rebuild, a forgotten failure comes back neither by its test nor inside another's record", async (context) => {
  needsSqlite(context);
  const gateway = await launchGateway();
  onTestFinished(gateway.remove);
  const team = unique("team");
  const dev = await developer({ gateway, team });
  const [inTest, logged] = [newMarker(), newMarker()];
  const text = failing([inTest, "plums"]);
  const warning = `(node:12) Warning: cache ${logged} is stale\n    at load (/srv/shop/src/cache.mjs:4:9)`;
  const crash = `${warning}\n${trace()}`;
  expect(recognise(crash).errors.map(({ isFailure }) => isFailure)).toEqual([true, false]);
  for (const output of [text, warning]) {
    await dev.sight(output);
    await dev.post("forget", { text: output });
  }
  await caughtUp(gateway);
  await gateway.killEverything();
  rmSync(join(gateway.dataDir, "objects"), { recursive: true });
  await gateway.restart();
  expect(await admin(gateway, "rebuild", "--workspace", team)).toMatchObject({ code: 0, refused: [] });

  const withoutStack = failing([inTest]).replace(/^ +at .*\n/gm, "");
  expect(recognise(withoutStack).errors[0].signature).not.toBe(recognise(text).errors[0].signature);
  const learned = async (output: string) =>
    (await dev.prove(proof({ text: output, failedMsAgo: LONG_AGO, controlled: true }))).fixes.map(
      ({ headline }) => headline,
    );
  expect(await learned(withoutStack)).toEqual([]);
  for (const output of [text, failing([inTest, "plums"], "tap")])
    expect(await learned(output)).toEqual([expect.stringContaining("plums")]);
  expect(await learned(crash)).toHaveLength(1);
  expect(await learned(failing(["figs"]))).toHaveLength(1);
  expect(await tablesWith(gateway, inTest, logged)).toEqual([]);

  await admin(gateway, "rebuild", "--workspace", team);
  expect((await dev.known(crash)).fix.controlled).toBe(true);
}, 240_000);
