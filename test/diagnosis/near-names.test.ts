import { expect, test } from "vitest";
import { applyEdits, shell } from "../support/broken-projects.ts";
import { JOB_TOOLS } from "../support/jobs.ts";
import { needs } from "../support/programs.ts";
import { repository } from "../support/projects.ts";
import { newUser } from "../support/users.ts";

interface Case {
  what: string;
  /** Shows that the program is installed. */
  probe?: string[];
  existing: string;
  /** A name that is not written yet, and a slip for the one that is. */
  other: string;
  slip: string;
  files(name: string): Record<string, string>;
  command: string;
}

const TSC = { probe: ["test", "-d", JOB_TOOLS], command: '"$JOB_TOOLS/.bin/tsc" --noEmit --pretty false main.ts' };
const PYTHON = { probe: ["python3", "--version"], command: "python3 main.py" };
const NODE = { command: "node main.mjs" };

const CASES: Case[] = [
  {
    what: "a method in Node",
    ...NODE,
    existing: "deactivate",
    other: "reactivate",
    slip: "deactivte",
    files: (name) => ({ "main.mjs": `class Account {\n  deactivate() {}\n}\nnew Account().${name}();\n` }),
  },
  {
    what: "an import in Node",
    ...NODE,
    existing: "subscribeUser",
    other: "unsubscribeUser",
    slip: "subscirbeUser",
    files: (name) => ({
      "list.mjs": "export function subscribeUser() {}\n",
      "main.mjs": `import { ${name} } from "./list.mjs";\n${name}();\n`,
    }),
  },
  {
    what: "a variable in Node",
    ...NODE,
    existing: "minPrice",
    other: "maxPrice",
    slip: "minPirce",
    files: (name) => ({ "main.mjs": `const minPrice = 1;\nconsole.log(${name});\n` }),
  },
  {
    what: "a file that Node imports",
    ...NODE,
    existing: "serialize",
    other: "deserialize",
    slip: "serailize",
    files: (name) => ({ "serialize.mjs": "export {};\n", "main.mjs": `import "./${name}.mjs";\n` }),
  },
  {
    what: "a file that Node reads",
    ...NODE,
    existing: "included",
    other: "excluded",
    slip: "inclded",
    files: (name) => ({
      "included.json": "[]\n",
      "main.mjs": `import { readFileSync } from "node:fs";\nreadFileSync("${name}.json");\n`,
    }),
  },
  {
    what: "an npm script",
    command: "npm run all",
    existing: "db:install",
    other: "db:uninstall",
    slip: "db:instal",
    files: (name) => ({
      "package.json": JSON.stringify({ scripts: { all: `npm run ${name}`, "db:install": "true" } }, null, 2),
    }),
  },
  {
    what: "a property that tsc suggests",
    ...TSC,
    existing: "subscribeUser",
    other: "unsubscribeUser",
    slip: "subscribeUsre",
    files: (name) => ({ "main.ts": `const list = { subscribeUser: 1 };\nexport const action = list.${name};\n` }),
  },
  {
    what: "a function that tsc suggests",
    ...TSC,
    existing: "deactivate",
    other: "reactivate",
    slip: "deactivaet",
    files: (name) => ({ "main.ts": `export function deactivate() {}\n${name}();\n` }),
  },
  {
    what: "an import in Python",
    ...PYTHON,
    existing: "encode_token",
    other: "decode_token",
    slip: "encode_tokn",
    files: (name) => ({
      "auth.py": "def encode_token():\n    pass\n",
      "main.py": `from auth import ${name}\n\n${name}()\n`,
    }),
  },
  {
    what: "an attribute that Python suggests",
    ...PYTHON,
    existing: "encode_token",
    other: "decode_token",
    slip: "encdoe_token",
    files: (name) => ({ "main.py": `class Auth:\n    def encode_token(self):\n        pass\n\n\nAuth().${name}()\n` }),
  },
  {
    what: "a keyword argument in Python",
    ...PYTHON,
    existing: "min_size",
    other: "max_size",
    slip: "min_szie",
    files: (name) => ({ "main.py": `def pool(min_size=1):\n    pass\n\n\npool(${name}=2)\n` }),
  },
  {
    what: "a module in Python",
    ...PYTHON,
    existing: "exporters",
    other: "importers",
    slip: "exportres",
    files: (name) => ({ "exporters.py": "ALL = []\n", "main.py": `from ${name} import ALL\n` }),
  },
  {
    what: "a member that gcc suggests",
    probe: ["gcc", "--version"],
    command: "gcc -fsyntax-only main.c",
    existing: "offset_x",
    other: "offset_y",
    slip: "ofset_x",
    files: (name) => ({
      "main.c": `struct box { int offset_x; };\nint main(void) {\n  struct box b = {0};\n  return b.${name};\n}\n`,
    }),
  },
  {
    what: "a function that rustc suggests",
    probe: ["rustc", "--version"],
    command: "rustc --emit=metadata main.rs",
    existing: "lock_account",
    other: "unlock_account",
    slip: "lock_acount",
    files: (name) => ({ "main.rs": `fn lock_account() {}\n\nfn main() {\n    ${name}();\n}\n` }),
  },
  {
    what: "a function in Go",
    probe: ["go", "version"],
    command: "go run main.go",
    existing: "getLimit",
    other: "setLimit",
    slip: "getLimti",
    files: (name) => ({ "main.go": `package main\n\nfunc getLimit() {}\n\nfunc main() {\n\t${name}()\n}\n` }),
  },
];

async function diagnose({ files, command }: Pick<Case, "files" | "command">, name: string) {
  const root = repository({ files: files(name) });
  const { passed, output } = await shell(command, root);
  expect(passed).toBe(false);
  const dev = await newUser();
  await dev.relay(root);
  return { root, answer: await dev.debug(output) };
}

test.for(CASES)("$what: $other is not changed to $existing, and $slip is", async (each, context) => {
  if (each.probe) needs(context, `What ${each.what} needs`, each.probe);

  const { answer } = await diagnose(each, each.other);
  expect(answer.root_cause).toMatch(new RegExp(`${each.other}.* may not be written yet.*${each.existing}`));
  expect(answer.fixes).toMatchObject([{ edits: [], confidence: 0.5 }]);
  expect(answer.fixes[0].command).toBeUndefined();

  const mistyped = await diagnose(each, each.slip);
  const [fix] = mistyped.answer.fixes;
  expect(fix.confidence).toBeGreaterThanOrEqual(0.8);
  applyEdits(mistyped.root, fix.edits);
  expect(await shell(each.command, mistyped.root)).toMatchObject({ passed: true });
});

test("a package beside one with a near name is neither replaced nor confidently installed", async () => {
  const files = (name: string) => ({
    "package.json": '{"dependencies": {"react": "19"}}\n',
    "main.mjs": `import "${name}";\n`,
  });
  const { answer } = await diagnose({ ...NODE, files }, "preact");
  expect(answer.root_cause).toMatch(/preact is not declared.*react exists/);
  expect(answer.fixes).toMatchObject([{ edits: [], command: "npm install preact", confidence: 0.5 }]);
});
