import type { Wording } from "../format.ts";

/** SpiderMonkey's and JavaScriptCore's messages in V8's words, where they hold the same facts. */
const ENGINES: Wording = [
  {
    name: "SpiderMonkey's missing object",
    pattern: /^can't access property "([^"]*)", .* is (undefined|null)$/g,
    becomes: "Cannot read properties of $2 (reading '$1')",
  },
  {
    name: "JavaScriptCore's missing object",
    pattern: /^(undefined|null) is not an object \(evaluating '[^=]*\.([\w$]+)(?: = .*)?'\)$/g,
    becomes: "Cannot read properties of $1 (reading '$2')",
  },
  {
    name: "a write, which only V8 tells from a read",
    pattern: /^Cannot set properties of (\w+) \(setting /g,
    becomes: "Cannot read properties of $1 (reading ",
  },
  { name: "JavaScriptCore's call", pattern: /( is not a function)\. \(In '.*/g, becomes: "$1" },
  { name: "undeclared name", pattern: /^Can't find variable: (\S+)/g, becomes: "$1 is not defined" },
  {
    name: "early access",
    pattern: /^(?:can't access lexical declaration|Cannot access) ('[^']*') before initialization\.?/g,
    becomes: "Cannot access $1 before initialization",
  },
  {
    name: "recursion",
    pattern: /^(?:too much recursion|Maximum call stack size exceeded\.)$/g,
    becomes: "Maximum call stack size exceeded",
  },
  { name: "constant", pattern: /^invalid assignment to const .*/g, becomes: "Assignment to constant variable." },
  {
    name: "iteration",
    pattern: /^can't access property Symbol\.iterator, (.*) is (?:undefined|null)$/g,
    becomes: "$1 is not iterable",
  },
  {
    name: "unfinished JSON",
    pattern: /^(?:JSON\.parse: unexpected end of data.*|JSON Parse error: Unexpected EOF)/g,
    becomes: "Unexpected end of JSON input",
  },
  { name: "not JSON", pattern: /^JSON Parse error: Unrecognized token ('.')/g, becomes: "Unexpected token $1 in JSON" },
  {
    name: "network failure",
    pattern: /^(?:NetworkError when attempting to fetch resource\.|Load failed)$/g,
    becomes: "Failed to fetch",
  },
];

const TOOLS: Wording = [
  { name: "React's link", pattern: /^(Minified React error #\d+);.*/g, becomes: "$1" },
  {
    name: "unresolved import",
    pattern:
      /^(?:Module not found: (?:Error: )?Can't|(?:\w+ f|F)ailed to|Could not|Unable to) resolve(?: import| module|:)? ["'`]?([^\s"'`]+).*/g,
    becomes: "Could not resolve '$1'",
  },
  { name: "Vitest's nameless mock", pattern: /^expected "spy"/g, becomes: 'expected "vi.fn()"' },
  { name: "importer, which is the frame", pattern: /( is not exported by "[^"]*"), imported by .*/g, becomes: "$1." },
  { name: "esbuild's redeclaration", pattern: /^The symbol (?=.* has already been declared)/g, becomes: "Identifier " },
];

export const JAVASCRIPT_WORDING: Wording = [...ENGINES, ...TOOLS];
