import { copyFileSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { addChecksumComment, withoutMarkers } from "../../src/core/instruments/markers.ts";
import { COMMAND, FIXED, PATCH } from "../proof/support.ts";
import { REPOSITORY, runCli } from "../support/cli.ts";
import { needs } from "../support/programs.ts";
import { commit, failureOf, git, repository, SHOP, trace, write } from "../support/projects.ts";
import { newUser } from "../support/users.ts";
import { instrumenter, PROGRAMS, shell } from "./instrument-support.ts";

const { JavaScript: JS, Go, Rust } = PROGRAMS;
const CART = "src/cart.mjs";

describe("removal", () => {
  test("survives a killed relay and a lost ledger, in files since committed, moved and copied", async () => {
    const dev = await instrumenter({ "main.mjs": JS.text, "main.go": Go.text });
    await dev.instrument("main.mjs", 3, "item");
    await dev.instrument("main.go", Go.line, "item");
    dev.running.child.kill("SIGKILL");
    await dev.running.ended;
    rmSync(join(dev.home, "instruments"), { recursive: true });
    renameSync(join(dev.root, "main.go"), join(dev.root, "moved.go"));
    commit(dev.root);

    await dev.relay(dev.root, dev.env, ["--allow-all"]);
    expect(await dev.instrument("main.mjs", 1, "1")).toMatchObject({ markerTag: "DBG_003" });
    copyFileSync(join(dev.root, "main.mjs"), join(dev.root, "main.mjs.bak"));
    const nested = repository({ parent: dev.root, name: "nested", files: { "copy.js": dev.text("main.mjs") } });
    expect(await dev.cleanup()).toMatchObject({ removed: 7, verified: true });
    expect(["main.mjs", "main.mjs.bak", "nested/copy.js"].map(dev.text)).toEqual([JS.text, JS.text, JS.text]);
    expect(dev.text("moved.go")).toBe(Go.text);
    expect(git(nested, "status", "--porcelain")).toBe(" M copy.js\n");
  });

  test("works offline, takes a killed write's draft too, and says what is still staged", async () => {
    const dev = await instrumenter({ "main.mjs": JS.text });
    await dev.instrument("main.mjs", 3, "item");
    git(dev.root, "add", ".");
    dev.running.child.kill("SIGKILL");
    write(dev.root, { [`main.mjs.${dev.running.child.pid}.tmp`]: "const se", "main.mjs.1.tmp": "mine" });

    const { code, stdout } = await runCli(["cleanup"], { cwd: dev.root, env: dev.env });
    expect(code).toBe(0);
    expect(stdout).toContain("Removed 1 marker from main.mjs.");
    expect(stdout).toContain("Run git add again on main.mjs");
    expect(dev.text("main.mjs")).toBe(JS.text);
    expect(readdirSync(dev.root).sort()).toEqual([".git", "main.mjs", "main.mjs.1.tmp"]);
  });

  test("ends in a repository whose submodule has a broken .git", { timeout: 20_000 }, async () => {
    const dev = await instrumenter({ "main.mjs": JS.text });
    await dev.instrument("main.mjs", 3, "item");
    git(dev.root, "update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},library`);
    mkdirSync(join(dev.root, "library/.git"), { recursive: true });
    expect(await dev.cleanup()).toMatchObject({ removed: 1, verified: true });
  });

  test("keeps the user's lines, however near or alike", async () => {
    const dev = await instrumenter({ "main.mjs": JS.text });
    await dev.instrument("main.mjs", 3, "item");
    const [ours] = dev.text("main.mjs").match(/\tconsole.*\n/);
    const [above, below] = ['\tconsole.log("[DBG_007] item =", item);\n\t{\n', "\t}\n\t// dejabug was here\n"];
    const edited = (marker) => JS.text.replace("\tseen.push", `${above}${marker}${below}\tseen.unshift`);
    write(dev.root, { "main.mjs": edited(`\t${ours}`), "notes.md": ours });
    expect(await dev.cleanup()).toMatchObject({ removed: 1, verified: true });
    expect(dev.text("main.mjs")).toBe(edited(""));
    expect(dev.text("notes.md")).toBe(ours);
  });

  test("names each marker that is no longer only ours, and leaves the program building", async () => {
    const dev = await instrumenter({ "main.mjs": JS.text, "main.go": Go.text });
    for (const line of [5, 3, 1]) await dev.instrument("main.mjs", line, "1");
    await dev.instrument("main.go", Go.line, "item");
    const files = {
      "main.mjs": dev
        .text("main.mjs")
        .replace("\tconsole", "\tmine(); console")
        .replace(/ \/\/ dejabug DBG_003 \w+/, "")
        .replace(/DBG_001 \w+/, "$& and my note"),
      "main.go": dev.text("main.go").replace(", item)", ", item+item)"),
    };
    write(dev.root, files);
    const { left, ...answer } = await dev.cleanup();
    expect(answer).toMatchObject({ removed: 0, verified: false });
    expect(left.map(({ file, line, reason }) => `${file}:${line} ${reason.slice(0, 16)}`)).toEqual([
      "main.go:2 DBG_004 still ne",
      "main.go:7 DBG_004 was edit",
      "main.mjs:4 DBG_002 was edit",
      "main.mjs:7 DBG_001 was edit",
      "main.mjs:1 DBG_003 has lost",
    ]);
    for (const [file, text] of Object.entries(files)) expect(dev.text(file)).toBe(text);
    expect((await runCli(["cleanup"], { cwd: dev.root, env: dev.env })).code).toBe(1);
  });

  const BIOME = `${join(REPOSITORY, "node_modules/.bin/biome")} format --write --line-width=40 --javascript-formatter-quote-style=single --semicolons=as-needed`;
  test.for([
    ["Biome", JS, `${BIOME} main.mjs`, ["node", "--version"]],
    ["rustfmt", Rust, "rustfmt --config max_width=60 main.rs", ["rustfmt", "--version"]],
    ["gofmt", Go, "go fmt main.go", ["go", "version"]],
  ])("follows a marker that %s has rewrapped", async ([name, { file, text, condition }, format, probe], context) => {
    needs(context, name, probe);
    const dev = await instrumenter({ [file]: text });
    await shell(dev.root, format);
    const before = dev.text(file);
    const line = before.split("\n").findIndex((content) => /push\(|\+= /.test(content)) + 1;
    await dev.instrument(file, line, '"a long text, which will not fit a line"', { condition });
    await dev.instrument(file, line + Number(file === Go.file), '"another long text that will not fit"');
    const lines = dev.text(file).split("\n").length;
    await shell(dev.root, format);
    expect(dev.text(file).split("\n").length).toBeGreaterThan(lines);
    expect(await dev.cleanup()).toMatchObject({ removed: 2, verified: true });
    await shell(dev.root, format);
    expect(dev.text(file)).toBe(before);
  });

  test("follows a Python marker into brackets, but not around a line of the user's", () => {
    const seal = addChecksumComment(
      'print("[DBG_001] x =", repr(x), flush=True) if (x > 1) else None',
      "DBG_001",
      "  #",
    ).split("None")[1];
    const spread = (inner) =>
      `a()\n(\n    print(\n        '[DBG_001] x =',\n${inner}        repr(x),\n        flush=True,\n    )\n    if x > 1\n    else None${seal}\n)\nb()\n`;
    expect(withoutMarkers(spread(""))).toEqual({ text: "a()\nb()\n", removed: 1 });
    expect(withoutMarkers(spread("        # mine\n")).removed).toBe(0);
  });
});

describe("proof", () => {
  test("markers are no change, and are in no stored diff", async () => {
    const dev = await instrumenter(SHOP);
    const verify = () => dev.call("debug_verify", { command: COMMAND });
    const error = failureOf(dev.root);
    await dev.instrument(CART, 2, "order");
    expect(await verify()).toMatchObject({ verdict: "still_failing" });
    await dev.instrument("main.mjs", 2, "1");
    await dev.instrument(CART, 2, "order.sum");
    write(dev.root, { [CART]: dev.text(CART).replace("order.coupon.amount", "(order.coupon?.amount ?? 0)") });
    expect(await verify()).toMatchObject({ verdict: "verified" });
    expect((await dev.lookup(error)).fix).toMatchObject({ evidence: "observed", diff: PATCH, presence: "present" });
    await dev.cleanup();
    expect(dev.text(CART)).toBe(FIXED[CART]);
  });

  test("a marker that hides the failure proves nothing, and one that was edited is not learned", async () => {
    const dev = await instrumenter(SHOP);
    const verify = () => dev.call("debug_verify", { command: COMMAND });
    const error = failureOf(dev.root);
    await verify();
    await dev.instrument(CART, 2, "Object.assign(order, { coupon: {} })");
    expect(await verify()).toMatchObject({ verdict: "unproven" });
    await dev.cleanup();

    await verify();
    await dev.instrument(CART, 2, "order");
    write(dev.root, { [CART]: dev.text(CART).replace(", order);", ", order.coupon = {});") });
    expect(JSON.stringify(await verify())).toContain("debug marker");
    expect((await dev.lookup(error)).fix).toBeUndefined();
  });
});

describe("the diagnosis", () => {
  const diagnosis = "Guests have no coupon, so the discount is read from nothing";
  const chain = { trigger: "a guest checks out", errorFile: CART, causeFile: "src/guest.mjs" };
  const lesson = { diagnosis, rootCause: { ...chain, fixDescription: "Give guests an empty coupon" } };

  test("is saved once with no relay, for an error that memory never held", async () => {
    const dev = await newUser({ path: "/mcp/all" });
    const { sessionId } = await dev.call("debug_investigate", { error: trace() });
    const save = () => dev.call("debug_cleanup", { ...lesson, sessionId });
    const answers = [...(await Promise.all([save(), save()])), await save()];
    expect(answers[2]).toMatchObject({ savedToMemory: true, verified: false, session_id: answers[0].session_id });
    expect(answers[2].notes.join()).toContain("No marker was removed");

    const { fix, earlier_fixes = [] } = await dev.lookup(trace());
    expect(fix).toMatchObject({ text: "Give guests an empty coupon", evidence: "reported" });
    expect(earlier_fixes).toEqual([]);
    const { sessions } = await dev.call("list_sessions", {});
    expect(sessions).toHaveLength(1);
    const session = await dev.call("get_session", { session_id: answers[0].session_id });
    expect(session).toMatchObject({ description: diagnosis, status: "resolved", fixes: [{ worked: true }] });
    for (const query of ["guests discount", trace()])
      expect((await dev.call("debug_recall", { query })).matches).toMatchObject([{ rootCause: chain }]);
  });

  test("updates a journal session, and keeps what that said", async () => {
    const dev = await instrumenter(SHOP);
    const opened = { title: "Checkout fails", description: "Since Monday", stack_trace: trace() };
    const { session_id } = await dev.call("start_debug_session", opened);
    for (const _ of [1, 2]) await dev.cleanup({ ...lesson, sessionId: session_id });
    expect(await dev.call("get_session", { session_id })).toMatchObject({
      description: `${diagnosis}\n\nSince Monday`,
      fixes: [{ worked: true }],
    });
    expect((await dev.lookup(trace())).fix.text).toBe("Give guests an empty coupon");
    expect((await dev.call("debug_recall", { query: "discount" })).matches).toMatchObject([{ rootCause: chain }]);
  });

  test("can name its error by a debug log, or name none", async () => {
    const dev = await instrumenter(SHOP);
    await dev.cleanup({ ...lesson, sessionId: (await dev.debug(trace())).debug_log_id });
    expect((await dev.lookup(trace())).fix.text).toBe("Give guests an empty coupon");
    const unnamed = await dev.cleanup({ diagnosis: "The zebra cache is stale", rootCause: { trigger: "" } });
    expect(unnamed.notes.join()).toContain("No error was named");
    expect((await dev.call("debug_recall", { query: "zebra" })).matches).toHaveLength(1);
  });

  test("that cannot be saved says why, and the markers still go", async () => {
    for (const [user, sessionId, why] of [
      [{ scopes: ["relay", "memory:read"] }, undefined, "memory:write"],
      [{}, "no-such-session", "sessionId is not from"],
    ]) {
      const dev = await instrumenter(SHOP, { user });
      await dev.instrument(CART, 2, "order");
      const answer = await dev.cleanup({ ...lesson, sessionId });
      expect(answer).toMatchObject({ removed: 1, verified: true, savedToMemory: false });
      expect(answer.notes.join()).toContain(why);
    }
    expect((await (await newUser()).fail("debug_cleanup", {})).code).toBe("no_relay");
  });
});
