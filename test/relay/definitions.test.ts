import { expect, test } from "vitest";
import { findDefinitions } from "../../src/relay/evidence/definitions.ts";
import { ProjectReader } from "../../src/relay/evidence/project-reader.ts";
import { openRoot } from "../../src/relay/root.ts";
import { buildOutline } from "../../src/relay/syntax/outline.ts";
import { repository } from "../support/projects.ts";

/** What is defined for the last line of the first file, as "name path:line". */
async function definitionsIn(files: Record<string, string>) {
  const [[path, text]] = Object.entries(files);
  const { project } = await ProjectReader.from(await openRoot(repository({ files })), undefined);
  const lines = text.split("\n");
  const outline = await buildOutline({ path, text, line: lines.length }, [], project);
  const source = { path, lines, startLine: 1, totalLines: lines.length, failingLine: lines.length };
  const definitions = await findDefinitions(source, outline ? [outline] : [], [], project);
  return definitions.map(({ name, path, startLine }) => `${name} ${path}:${startLine}`);
}

const ESM = {
  "index.ts": `export * from "./cart";\nexport { tax as vat, default as ship } from "./tax";\nexport * as util from "./util";
export { gone } from "some-package";\nexport * from "./index";\nexport * from "./twin";`,
  "cart.ts": "// The cart.\nexport function total() {}\nexport const twin = 1;",
  "twin.ts": "export const twin = 2;",
  "tax.ts": "// Tax.\nexport function tax() {}\nfunction send() {}\nexport default send;",
  "util.ts": "// Helpers.\nfunction trim() {}\nexport { trim as tidy };",
};
const COMMONJS = {
  "index.js":
    'const { tax } = require("./tax");\nmodule.exports = { ...require("./cart"), tax, ship: require("./ship") };',
  "cart.js": "// The cart.\nexports.total = () => 1;",
  "tax.js": "// Tax.\nfunction tax() {}\nmodule.exports = { tax };",
  "ship.js": "// Shipping.\nmodule.exports = () => 1;",
};
const PYTHON = {
  "shop/__init__.py": "from .cart import *\nfrom .tax import tax\nfrom os import getcwd\n__version__ = '1'",
  "shop/cart.py": "class Cart:\n    def total(self): pass\n\ndef total(): pass",
  "shop/tax.py": "# Tax.\ndef tax(): pass",
  "shop/ship.py": "# Shipping.\ndef send(): pass",
};

test.each([
  ["main.ts", 'import { total, vat } from "./index";\ntotal(vat());', ESM, ["total cart.ts:2", "tax tax.ts:2"]],
  ["main.ts", 'import * as s from "./index";\ns.ship(s.util.tidy());', ESM, ["send tax.ts:3", "trim util.ts:2"]],
  [
    "main.js",
    'const { total, tax, ship } = require("./index");\ntotal(tax(), ship());',
    COMMONJS,
    ["total cart.js:2", "tax tax.js:2", "ship ship.js:2"],
  ],
  ["main.py", "import shop as s\ns.total(s.tax())", PYTHON, ["total shop/cart.py:4", "tax shop/tax.py:2"]],
  ["main.py", "from shop import ship, tax\nship.send(tax())", PYTHON, ["send shop/ship.py:2", "tax shop/tax.py:2"]],
])("re-exports are followed to the declaration, from %s: %j", async (path, text, files, expected) => {
  expect(await definitionsIn({ [path]: text, ...files })).toEqual(expected);
});

test.each([
  ["main.ts", 'import { gone, twin } from "./index";\ngone(twin);', ESM],
  ["main.js", 'const shop = require("./index");\nuse(shop);', COMMONJS],
  ["main.py", "import shop\nshop.getcwd()", PYTHON],
])("a barrel is not shown for a name that leads nowhere or to two places, from %s", async (path, text, files) => {
  expect(await definitionsIn({ [path]: text, ...files })).toEqual([]);
});

test("an export that is a member of an object is shown from its own line", async () => {
  const errors = '"use strict";\nconst codes = {\n  NOT_FOUND: make(404),\n};\nmodule.exports = codes;';
  const files = {
    "main.js": 'const { NOT_FOUND } = require("./errors");\nthrow new NOT_FOUND();',
    "errors.js": errors,
  };
  expect(await definitionsIn(files)).toEqual(["NOT_FOUND errors.js:3"]);
});

test("the start of a module that declares things stands for the module", async () => {
  const files = { "main.js": 'const rates = require("./rates");\nuse(rates);', "rates.js": "exports.low = 1;" };
  expect(await definitionsIn(files)).toEqual(["rates rates.js:1"]);
});

test.each([
  {
    "main.js": 'const a = require("./a");\nt.assert.ok(function () { return Object; });',
    "a.js": `const assert = require("assert");\nassert(f(a), \`\${a}\`)\nexports.run = [\n  function(x) {},\n];\nfunction Object() {}`,
  },
  { "main.py": "import a, json\nassert list(json.loads(b))", "a.py": "def list(): pass\ndef loads(): pass" },
  { "main.go": "package main\n\tgo func() { panic(nil) }()", "a.go": "package main\n\tdefer func() {\n}()" },
])("keywords, built-in names and what comes from a package have no definition", async (files) => {
  expect(await definitionsIn(files)).toEqual([]);
});
