import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, lstatSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { openRoot } from "../../src/relay/root.ts";
import { buildEnvironment } from "../../src/relay/run/command.ts";
import { type RealRuns, WrittenPackages } from "../../src/relay/scratch/packages.ts";
import { ScratchCopy } from "../../src/relay/scratch/scratch-copy.ts";
import { JOB_TOOLS } from "../support/jobs.ts";
import { needs } from "../support/programs.ts";
import { commit, git, repository, scratch, write } from "../support/projects.ts";

const PYTHON = "/usr/bin/python3";
const PNPM = join(JOB_TOOLS, "pnpm/bin/pnpm.cjs");
const ENV = { PYTHONDONTWRITEBYTECODE: "", NO_COLOR: "1", PATH: `${join(JOB_TOOLS, ".bin")}:${process.env.PATH}` };

const INSTALLED = {
  ".gitignore": "node_modules",
  "node_modules/a/index.js": "",
  "node_modules/.package-lock.json": "",
};

function sh(cwd: string, script: string) {
  return execFileSync("sh", ["-ec", script], { cwd, env: { ...process.env, ...ENV }, encoding: "utf8", stdio: "pipe" });
}

/** Every name, size and time in a folder. */
function listing(folder: string) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return [path, ...listing(path)];
    return entry.isFile() ? `${path} ${statSync(path).size} ${statSync(path).mtimeMs}` : path;
  });
}

/** The command has never written to installed packages. */
const READ_ONLY: RealRuns = { firstAt: Infinity, lastAt: Infinity };

async function copyOf(path: string, runs = READ_ONLY) {
  const root = await openRoot(path);
  const before = listing(root.repository ?? path);
  const copy = await ScratchCopy.of(root, new WrittenPackages(runs));
  onTestFinished(() => copy.remove());
  return {
    copy,
    has: (file: string) => existsSync(join(copy.path, file)),
    read: (file: string) => readFileSync(join(copy.path, file), "utf8"),
    run(script: string, env = {}) {
      const command = copy.commandFor({ argv: ["sh", "-ec", script], cwd: path, env: { ...ENV, ...env } });
      const options = { cwd: command.cwd, env: buildEnvironment(command), encoding: "utf8" as const };
      const { stdout, stderr } = spawnSync(command.argv[0], command.argv.slice(1), options);
      return (stdout + stderr).trim();
    },
    expectRealUnchanged: () => expect(listing(root.repository ?? path)).toEqual(before),
  };
}

describe("what a copy holds", () => {
  test("ignored settings and build output, with their times, and with paths that name the copy", async () => {
    const root = repository({ files: { ".gitignore": ".env\ndist\ndata\n", "a.js": "", "dist/a.js": "built" } });
    write(root, { ".env": `DB=${root}/db\nOTHER=${root}-old .${root}\n`, "data/huge": "" });
    truncateSync(join(root, "data/huge"), 2 ** 30);
    const { copy, has, read } = await copyOf(root);

    expect([read("dist/a.js"), has("data")]).toEqual(["built", false]);
    expect(read(".env")).toBe(`DB=${copy.path}/db\nOTHER=${root}-old .${root}\n`);
    const [real, copied] = [root, copy.path].map((top) => statSync(join(top, "dist/a.js")));
    expect(copied.mtimeMs).toBeCloseTo(real.mtimeMs, 1);
    expect(copied.nlink).toBe(1);
    expect(copy.asReal(`at ${copy.path}/a.js`)).toBe(`at ${root}/a.js`);
  });

  test("sources that are too large are refused, unless they are outside the root", async () => {
    const top = repository({ files: { "base.json": "{}", "packages/app/a.js": "", "packages/lib/b.js": "b" } });
    truncateSync(join(write(top, { "assets/huge": "" }), "assets/huge"), 2 ** 30);
    await expect(ScratchCopy.of(await openRoot(top))).rejects.toMatchObject({ code: "too_large" });
    const { read, has } = await copyOf(join(top, "packages/app"));
    expect([read("../../base.json"), read("../lib/b.js"), has("../../assets")]).toEqual(["{}", "b", false]);
  });

  test("a .git of its own, also for a submodule and a linked work tree", async () => {
    const main = repository();
    git(main, "submodule", "add", repository({ files: { ".gitignore": "out\n", "lib.js": "lib" } }), "lib");
    commit(main);
    git(main, "tag", "v1");
    const linked = join(scratch(), "linked");
    git(main, "worktree", "add", linked);
    git(linked, "submodule", "update", "--init");

    for (const root of [main, linked]) {
      const before = listing(main);
      const { copy, run, has, read } = await copyOf(root);
      expect(run("git describe --tags; git status --short; git -C lib rev-parse --show-toplevel HEAD")).toBe(
        `v1\n${copy.path}/lib\n${git(root, "-C", "lib", "rev-parse", "HEAD").trim()}`,
      );
      expect(run("git tag v2; git config a.b c; cd lib; touch out new; git rm -q lib.js")).toBe("");
      await copy.clean();
      expect([read("lib/lib.js"), has("lib/out"), has("lib/new")]).toEqual(["lib", true, false]);
      expect(listing(main)).toEqual(before);
    }
  });

  test("nothing is left once it is removed, and nothing real goes with it", async () => {
    const root = repository({ files: INSTALLED });
    const { copy, expectRealUnchanged } = await copyOf(root);
    await copy.remove();
    expect(existsSync(join(copy.path, ".."))).toBe(false);
    expectRealUnchanged();
  });
});

describe("changing a copy", () => {
  test("Python sees each edit of equal size, and a deleted package is gone", async (context) => {
    needs(context, "Python", [PYTHON, "-V"]);
    const { copy, run } = await copyOf(repository({ files: { ".gitignore": "__pycache__", "a/b/n.py": "N = 0" } }));
    for (const n of [1, 2, 1, 3]) {
      await copy.write("a/b/n.py", `N = ${n}`);
      expect(run(`${PYTHON} -c 'from a.b.n import N; print(N)'`)).toBe(`${n}`);
    }
    await copy.delete("a/b/n.py");
    expect(run(`${PYTHON} -c 'import a'`)).toContain("No module named 'a'");
  });

  test.for(["out\n", ""])("make builds each edit and nothing else, with %j ignored", async (ignored, context) => {
    needs(context, "make", ["make", "-v"]);
    const Makefile = "out: in\n\t@cp in out; echo built\n";
    const root = repository({ files: { ".gitignore": ignored, Makefile, in: "0" } });
    sh(root, "make");
    const { copy, run } = await copyOf(root);
    expect(run("make -s; cat out")).toBe("0");
    for (const n of [1, 2, 1]) {
      await copy.write("in", `${n}`);
      await copy.clean();
      expect(run("make -s; cat out")).toBe(`built\n${n}`);
    }
  });

  test.for([
    ["tsc -b", "tsc -b && node out/main.js"],
    ["jest", "jest 2>&1"],
  ])("%s sees each edit of equal size", async ([, script], context) => {
    needs(context, "The jobs' tools", ["test", "-d", JOB_TOOLS]);
    const compilerOptions = { incremental: true, allowJs: true, outDir: "out", types: [], lib: ["es5"] };
    const root = repository({
      files: {
        ".gitignore": "out\n",
        "package.json": JSON.stringify({ jest: { cacheDirectory: "<rootDir>/out" } }),
        "tsconfig.json": JSON.stringify({ compilerOptions, files: ["main.js"] }),
        "main.js": 'console.log("n=0");',
        "main.test.js": 'test("n", () => { require("./main.js"); });',
      },
    });
    sh(root, script);
    const { copy, run } = await copyOf(root);
    for (const n of [1, 2]) {
      await copy.write("main.js", `console.log("n=${n}");`);
      expect(run(script)).toContain(`n=${n}`);
    }
  });

  test("clean undoes a run, keeps edits and caches, and does not depend on the real tree", async () => {
    const files = { ".gitignore": "cache/\n", a: "a", b: "b", gone: "", "dir/c": "c", "linked/d": "d", tool: "" };
    const root = repository({ files });
    symlinkSync("a", join(root, "link"));
    const outside = write(scratch(), { d: "outside" });
    const { copy, run } = await copyOf(root);
    await copy.write("b", "edited");
    await copy.write("new/e", "e", 0o755);
    await copy.delete("gone");
    const list = "find . -name .git -prune -o -name cache -prune -o -print | sort; cat a b dir/c link linked/d new/e";
    const before = run(list);
    rmSync(join(root, "a"));

    const mess = `printf x > a; echo x > b; rm -r dir link linked new; ln -s ${outside} linked; chmod +x tool
      mkdir -p cache made/deep; touch gone cache/kept made/deep/x ':odd [name]'`;
    for (const _ of [1, 2]) {
      expect(run(mess)).toBe("");
      await copy.clean();
      expect(run(list)).toBe(before);
    }
    expect(run("ls cache; test -x new/e; test ! -x tool; echo modes")).toBe("kept\nmodes");
    expect(readFileSync(join(outside, "d"), "utf8")).toBe("outside");
  });

  test("a folder with no git is cleaned too", async () => {
    const { copy, run } = await copyOf(write(scratch(), { a: "a" }));
    run("mkdir __pycache__; echo x > a; touch b");
    await copy.clean();
    expect(run("LC_ALL=C ls; cat a")).toBe("__pycache__\na\na");
  });

  test("a file and a folder can take each other's place", async () => {
    const { copy, read } = await copyOf(repository({ files: { a: "", "b/c": "" } }));
    await copy.write("a/inner", "1");
    await copy.write("b", "2");
    await copy.clean();
    expect([read("a/inner"), read("b")]).toEqual(["1", "2"]);
  });

  test("nothing is written or deleted through a link, or outside the copy", async () => {
    const root = repository({ files: INSTALLED });
    const { copy, expectRealUnchanged } = await copyOf(root);
    await expect(copy.write("node_modules/a/index.js", "x")).rejects.toMatchObject({ code: "refused" });
    await expect(copy.delete("node_modules/a/index.js")).rejects.toMatchObject({ code: "refused" });
    await expect(copy.write("../x", "x")).rejects.toMatchObject({ code: "invalid_argument" });
    expectRealUnchanged();
  });
});

describe("installed packages", () => {
  const SITE = ".venv/lib/python3.12/site-packages";
  const INSTALL = `touch node_modules/.package-lock.json ${SITE}/a-1.dist-info`;
  const files = {
    ".gitignore": "node_modules\n.venv\n",
    "node_modules/.prisma/client.js": "",
    "node_modules/@scope/a/lib/index.js": "",
    "node_modules/generate/index.js": 'require("fs").appendFileSync(__dirname + "/../.prisma/client.js", "x");',
    ".venv/pyvenv.cfg": "",
    ".venv/bin/activate": "",
    [`${SITE}/a/table.py`]: "",
    [`${SITE}/a-1.dist-info/RECORD`]: "",
  };

  /** Runs each script in the real tree, and gives which packages a copy then links to. */
  async function linkedAfter(scripts: { before?: string; between?: string; last?: string }) {
    const root = repository({ files });
    const runAndWait = async (script = "") => {
      sh(root, script);
      await sleep(40);
      return Date.now();
    };
    await runAndWait(INSTALL);
    const firstAt = await runAndWait(scripts.before);
    const lastAt = await runAndWait(scripts.between);
    sh(root, scripts.last ?? "");
    const { copy, run, expectRealUnchanged } = await copyOf(root, { firstAt, lastAt });
    expect(run(scripts.last ?? "")).toBe("");
    expectRealUnchanged();
    const packages = { node: "node_modules/generate", python: `${SITE}/a` };
    return Object.keys(packages).filter((name) => lstatSync(join(copy.path, packages[name])).isSymbolicLink());
  }

  const DEEP = "node_modules/@scope/a/lib";
  test.for([
    ["changes a file in place", { last: `echo x >> ${DEEP}/index.js` }, ["python"]],
    ["writes beside its own folder", { last: "node node_modules/generate" }, ["python"]],
    ["keeps a file's old time", { last: `touch -t 200001010000 ${DEEP}/index.js` }, ["python"]],
    ["makes a file and deletes it", { last: `touch ${DEEP}/lock; rm ${DEEP}/lock` }, ["python"]],
    ["wrote only in an earlier run", { between: `echo x >> ${DEEP}/index.js` }, ["python"]],
    ["last wrote before it failed", { before: "touch node_modules/generate/output.js" }, ["python"]],
    ["installs", { last: INSTALL }, []],
    ["writes to a Python package", { last: `echo x >> ${SITE}/a/table.py` }, ["node"]],
  ] as const)("are copied for a command that %s", async ([, scripts, linked]) => {
    expect(await linkedAfter(scripts)).toEqual(linked);
  });

  test.for([
    ["a patch to another before the first run", { before: `echo x >> ${DEEP}/index.js` }],
    ["an install between two runs", { between: `mkdir node_modules/b ${SITE}/b; ${INSTALL}` }],
    [
      "caches",
      { between: `mkdir ${SITE}/__pycache__ ${SITE}/a/__pycache__ node_modules/.tmp; touch node_modules/.tmp/a` },
    ],
  ] as const)("are still linked after %s", async ([, scripts]) => {
    expect(await linkedAfter(scripts)).toEqual(["node", "python"]);
  });

  test("that get written to and are too large to copy are not linked instead", async () => {
    const root = repository({ files });
    truncateSync(join(root, DEEP, "index.js"), 2 ** 31);
    await expect(ScratchCopy.of(await openRoot(root))).rejects.toThrow("get written to");
  });
});

describe("workspaces", () => {
  /** `app` reaches `lib` itself, and through the program of an installed package. */
  function workspace(version: string) {
    const json = JSON.stringify;
    const plugin = write(scratch(), {
      "package/package.json": json({ name: "plugin", version: "1.0.0", bin: "bin.js", peerDependencies: { lib: "*" } }),
      "package/bin.js": '#!/usr/bin/env node\nconsole.log("plugin=" + require("lib"));',
    });
    sh(plugin, "tar czf plugin.tgz package");
    return repository({
      files: {
        ".gitignore": "node_modules",
        "package.json": json({ private: true, workspaces: ["packages/*"] }),
        "pnpm-workspace.yaml": `packages: ["packages/*"]\nverifyDepsBeforeRun: install\nstoreDir: ${scratch()}\n`,
        "packages/lib/package.json": json({ name: "lib", version: "1.0.0" }),
        "packages/lib/index.js": "module.exports = 1;",
        "packages/app/main.js": 'console.log("app=" + require("lib"));',
        "packages/app/package.json": json({
          name: "app",
          scripts: { test: "node main.js && plugin" },
          dependencies: { lib: version, plugin: `file:${plugin}/plugin.tgz` },
        }),
      },
    });
  }

  test.for([
    ["npm", "*", "npm install --offline --no-audit", "npm test -w app"],
    ["pnpm", "workspace:*", "pnpm install --offline", "pnpm -r test"],
  ])("%s runs the copy's packages", async ([, version, install, script], context) => {
    needs(context, "pnpm", ["test", "-f", PNPM]);
    const root = workspace(version);
    sh(root, install);
    const { copy, run, expectRealUnchanged } = await copyOf(root);
    await copy.write("packages/lib/index.js", "module.exports = 2;");
    expect(run(script).match(/\w+=\d/g)).toEqual(["app=2", "plugin=2"]);

    const one = await copyOf(join(root, "packages/app"));
    expect(one.run("echo 'module.exports = 3' > ../lib/index.js; node main.js")).toBe("app=3");
    expectRealUnchanged();
  });
});

describe("Python", () => {
  const NEEDS = [PYTHON, "-c", "import pytest, setuptools, wheel, pip, ensurepip"];

  // setuptools installs a finder for a flat layout, and a path for the other.
  test.for([
    ["shop", "inside"],
    ["shop", "outside"],
    ["src/shop", "inside"],
    ["src/shop", "outside"],
  ])("an editable install of %s, with its virtualenv %s, is the copy's", async ([folder, where], context) => {
    needs(context, "Python with pip and setuptools", NEEDS);
    const root = repository({
      files: {
        ".gitignore": ".venv\n__pycache__\n*.egg-info\n",
        "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n[project.scripts]\nshop = "shop:main"\n',
        [`${folder}/__init__.py`]: "def main():\n    from .n import N\n    print(N)\n",
        [`${folder}/n.py`]: "N = 1\n",
      },
    });
    const venv = join(where === "inside" ? root : scratch(), ".venv");
    sh(
      root,
      `${PYTHON} -m venv --without-pip --system-site-packages ${venv}
      ${venv}/bin/python -m pip install --no-index --no-build-isolation -e .; ${venv}/bin/shop`,
    );
    const { copy, run, expectRealUnchanged } = await copyOf(root);
    await copy.write(`${folder}/n.py`, "N = 2\n");
    expect(run("shop", { PATH: `${venv}/bin:${process.env.PATH}` })).toBe("2");
    if (where === "inside") expect(run("PYTHONPATH= .venv/bin/shop")).toBe("2");
    await copy.delete(`${folder}/n.py`);
    expect(run(`${venv}/bin/shop`)).toContain("No module named 'shop.n'");
    expectRealUnchanged();
  });

  test("pytest's bytecode is used again, and names the copy", async (context) => {
    needs(context, "Python with pytest", NEEDS);
    const source = "def test_name():\n    print('in', test_name.__code__.co_filename)\n";
    const root = repository({ name: "caf\u00e9", files: { ".gitignore": "__pycache__", "test_a.py": source } });
    const script = `${PYTHON} -m pytest -qs`;
    sh(root, script);
    const { copy, run } = await copyOf(root);
    const bytecode = listing(join(copy.path, "__pycache__"));
    expect(run(script)).toContain(`in ${copy.path}/test_a.py`);
    expect([bytecode.length, listing(join(copy.path, "__pycache__"))]).toEqual([1, bytecode]);
  });

  test("the project's own sitecustomize still runs", async (context) => {
    needs(context, "Python", [PYTHON, "-V"]);
    const root = repository({ files: { "site/sitecustomize.py": "print(__file__)" } });
    const { copy, run } = await copyOf(root);
    expect(run(`${PYTHON} -c ''`, { PYTHONPATH: join(root, "site") })).toBe(`${copy.path}/site/sitecustomize.py`);
  });
});
