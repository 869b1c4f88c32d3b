import { execFileSync } from "node:child_process";
import { appendFileSync, chmodSync, existsSync, readFileSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import { relayUnderTest } from "../support/fake-gateway.ts";
import { git, repository, SHOP, scratch, write } from "../support/projects.ts";

const MARK = "must never leave the machine";

const SECRET_FILES = [
  ".env",
  ".env.production",
  "api/.ENV.local",
  "prod.env",
  "certs/server.key",
  "deploy/id_ed25519",
  ".npmrc",
  ".aws/config",
  "config/credentials.json",
  "config/secrets.yml",
  "terraform.tfstate",
  "db:prod.env",
  "credentials.json.bak",
  "server.key~",
  "app.env.local",
  "secrets/db_password.txt",
  ".env.d/prod",
];

test("the relay itself refuses what lies outside its grant, by either operation", async () => {
  const parent = write(scratch(), { "outside.txt": MARK, "shop-secrets/notes.txt": MARK });
  const files = {
    ...SHOP,
    ...Object.fromEntries(SECRET_FILES.map((path) => [path, MARK])),
    ".gitignore": "*.log\nbuild/\n",
  };
  const root = repository({ parent, files });
  write(root, { "debug.log": MARK, "build/out.js": MARK, ":(top)odd.log": MARK, "image.png": `\x89PNG\0\0${MARK}` });
  write(root, { "app/i/a.log": "tracked", "app/[id]/a.log": MARK });
  git(root, "add", "--force", "app/i/a.log");
  repository({ parent: join(root, "build"), name: "nested", files: { "inner.txt": MARK } });
  symlinkSync(join(parent, "outside.txt"), join(root, "link-out.txt"));
  symlinkSync(parent, join(root, "folder-out"));
  symlinkSync(".env", join(root, "innocent.txt"));
  symlinkSync("debug.log", join(root, "log.txt"));
  execFileSync("mkfifo", [join(root, "pipe")]);
  const { read, ask } = await relayUnderTest(root);

  expect((await read("app/i/a.log")).ok).toBe(true);
  const reasons = {
    "outside the project": [
      "../outside.txt",
      "src/../../outside.txt",
      "..\\outside.txt",
      join(parent, "outside.txt"),
      "../missing.txt",
    ],
    "is outside": [`${root}-secrets/notes.txt`, "../shop-secrets/notes.txt"],
    "link that leads outside": ["link-out.txt", "folder-out/outside.txt", "folder-out/missing.txt"],
    "holds secrets": [...SECRET_FILES, "innocent.txt", ".git/config", "src/../.env", ".env.missing"],
    "ignored by git": [
      "debug.log",
      "build/out.js",
      "log.txt",
      ":(top)odd.log",
      "build/nested/inner.txt",
      "app/[id]/a.log",
    ],
    "not a regular file": ["pipe"],
    "not a text file": ["image.png"],
  };
  for (const [reason, paths] of Object.entries(reasons)) {
    for (const path of paths) {
      expect(await read(path), path).toEqual({
        ok: false,
        error: { code: "refused", message: expect.stringContaining(reason) },
      });
      const evidence = await ask("gather_evidence", {
        locations: [{ file: path, line: 1 }],
        filePath: path,
        cwd: "..",
      });
      expect(evidence.value.sources, path).toEqual([]);
    }
  }
});

test("it serves ordinary files, however they are named, linked or saved", async () => {
  const utf16 = Buffer.from("\ufeffcafé\r\nsecond\r\n", "utf16le");
  const saved = {
    "plain.txt": "café\nsecond\n",
    "bom-crlf.txt": "\ufeffcafé\r\nsecond",
    "utf16le.txt": utf16,
    "utf16be.txt": Buffer.from(utf16).swap16(),
    "latin1.txt": Buffer.from("café\nsecond\n", "latin1"),
  };
  const named = [
    "..dots.txt",
    "-rf",
    "módulos de envío/[id].ts",
    "src/credentials.ts",
    "src/secrets.py",
    "src/env.ts",
    "src/secrets/vault.ts",
  ];
  const root = repository({
    files: { ...saved, ...Object.fromEntries(named.map((path) => [path, saved["plain.txt"]])) },
  });
  git(root, "submodule", "add", repository({ files: saved }), "vendor/library");
  write(root, { "untracked.txt": saved["plain.txt"] });
  symlinkSync("plain.txt", join(root, "link.txt"));
  const { read } = await relayUnderTest(root);

  for (const path of [
    ...Object.keys(saved),
    ...named,
    "untracked.txt",
    "link.txt",
    "vendor/library/plain.txt",
    `${root}/plain.txt`,
  ]) {
    expect(await read(path), path).toMatchObject({ ok: true, value: { lines: ["café", "second"], totalLines: 2 } });
  }
});

test.for(["clone", "worktree"])("in a %s, an ignored file is served only while git tracks it", async (kind) => {
  const main = repository({ files: { ...SHOP, ".gitignore": "*.log\n" } });
  const root = kind === "clone" ? main : join(scratch(), "tree");
  if (root !== main) git(main, "worktree", "add", root);
  write(root, { "run.log": "text\n" });
  const { read } = await relayUnderTest(root);

  for (let round = 0; round < 2; round++) {
    expect(await read("run.log")).toMatchObject({ error: { code: "refused" } });
    git(root, "add", "--force", "run.log");
    expect(await read("run.log")).toMatchObject({ ok: true });
    git(root, "rm", "--cached", "run.log");
  }
});

test("credentials in source are redacted before they leave, and lines keep their numbers", async () => {
  const key = ["-----BEGIN", "PRIVATE KEY-----"].join(" ");
  const source = `const pem = \`${key}\n${"QUJD".repeat(16)}\n${key.replace("BEGIN", "END")}\`;\nconst last = 1;\n`;
  const { read } = await relayUnderTest(repository({ files: { "keys.js": source } }));
  const { lines } = (await read("keys.js", { startLine: 2 })).value;
  expect(lines.join()).not.toContain("QUJD");
  expect(lines[2]).toBe("const last = 1;");
});

test("odd requests get an error, and the relay carries on", async () => {
  const { read, ask, socket } = await relayUnderTest(
    repository({ files: { ...SHOP, "big.txt": "x".repeat(3_000_000) } }),
  );
  socket.send("not JSON");
  socket.send(JSON.stringify({ type: "from_the_future" }));
  expect((await ask("run", { command: "id" })).error.code).toBe("unsupported");
  expect((await ask("constructor", {})).error.code).toBe("unsupported");
  expect((await ask("read_file", { path: 7 })).error.code).toBe("invalid_argument");
  expect((await read("main.mjs\0")).error.code).toBe("invalid_argument");
  expect((await read("src")).error.message).toContain("is a folder");
  expect((await read("missing.txt")).error.code).toBe("not_found");
  expect((await read("big.txt")).error.message).toContain("2 MB");
  expect((await read("main.mjs", { startLine: 9 })).error.message).toContain("ends at line 2");
  expect((await read("main.mjs")).ok).toBe(true);
});

test("a repository's own config makes git run nothing, and the index is left alone", async () => {
  const root = repository({ files: { ...SHOP, ".gitattributes": "*.mjs filter=a=b\n" } });
  const ran = join(scratch(), "ran");
  for (const key of ["core.fsmonitor", "filter.a=b.clean", "filter.a=b.process"])
    git(root, "config", key, `touch ${ran}; cat`);
  // Same size, new time: git must compare contents, which is when it would run a filter.
  utimesSync(join(root, "main.mjs"), new Date(), new Date(Date.now() + 5_000));
  const index = readFileSync(join(root, ".git/index"));

  const { ask } = await relayUnderTest(root);
  const evidence = await ask("gather_evidence", { locations: [{ file: "main.mjs", line: 1 }] });
  expect(evidence.value).toMatchObject({ treeState: expect.any(String), sources: [{ path: "main.mjs" }] });
  expect(existsSync(ran)).toBe(false);
  expect(readFileSync(join(root, ".git/index"))).toEqual(index);
});

test("a filter that cannot be switched off is not run either", async () => {
  const root = repository({ files: { ...SHOP, ".gitattributes": Buffer.from("*.mjs filter=x\xff\n", "latin1") } });
  const ran = join(scratch(), "ran");
  appendFileSync(join(root, ".git/config"), Buffer.from(`[filter "x\xff"]\nclean = touch ${ran}\n`, "latin1"));
  utimesSync(join(root, "main.mjs"), new Date(), new Date(Date.now() + 5_000));
  const { ask } = await relayUnderTest(root);
  expect([(await ask("gather_evidence", { locations: [] })).ok, existsSync(ran)]).toEqual([true, false]);
});

test("a git too old to be kept inert, and a folder of secrets as the root, are refused", async () => {
  const bin = write(scratch(), { git: "#!/bin/sh\necho git version 2.30.2\n", ".kube/config": MARK });
  chmodSync(join(bin, "git"), 0o755);
  expect((await runCli(["relay", "--root", repository()], { env: { PATH: bin } })).stderr).toContain(
    "git 2.31 or later",
  );
  expect((await runCli(["relay", "--root", join(bin, ".kube")])).stderr).toContain("holds secrets");
});

test.each([true, false])("the tree's state follows its files (in git: %s)", async (inGit) => {
  const root = inGit ? repository() : write(scratch(), SHOP);
  const { ask } = await relayUnderTest(root);
  const state = async () => (await ask("gather_evidence", { locations: [] })).value.treeState;

  const states = [await state()];
  expect(await state()).toBe(states[0]);
  for (const files of [{ "main.mjs": "one" }, { "main.mjs": "two" }, { "src/new.mjs": "" }]) {
    write(root, files);
    states.push(await state());
  }
  expect(new Set(states).size).toBe(4);
});

test("the home folder and those above it are never a root, and a dotfiles repository widens nothing", async () => {
  const home = repository({ files: { "notes.txt": MARK, "code/app/main.mjs": "" }, name: "home" });
  const link = join(scratch(), "link");
  symlinkSync(home, link);
  const env = { HOME: home, USERPROFILE: home, DEJABUG_API_KEY: "key" };

  for (const [args, cwd] of [
    [["--root", home]],
    [["--root", link]],
    [["--root", join(home, "..")]],
    [["--root", "/"]],
    [[], home],
  ]) {
    expect(await runCli(["relay", ...args], { env, cwd })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("home folder"),
    });
  }
  const { hello } = await relayUnderTest(join(home, "code/app"), env);
  expect(hello.repository).toEqual({ folderId: expect.any(String), folderName: "app" });
});

test("the user's own config is never served, even from inside the project", async () => {
  const root = repository({ files: { "settings.json": "{}" } });
  const { read } = await relayUnderTest(root, { DEJABUG_CONFIG_PATH: join(root, "settings.json") });
  expect((await read("settings.json")).error.code).toBe("refused");
});
