import { expect, test } from "vitest";
import { signatureOf } from "../../../../scripts/eval/score.ts";
import { check, type Row } from "./rows.ts";

test.each<Row>([
  {
    name: "Chromium's console",
    text: `cart.js:2 Uncaught TypeError: no total
    at flush (react-dom.development.js:9:1)
    at total (cart.js?t=17:2:17)
total @ cart.js?t=17:2
(anonymous) @ main.js:5`,
    headlines: ["TypeError: no total"],
    at: "cart.js:2",
    language: "javascript",
  },
  {
    name: "a message that Chromium logged",
    text: `main.js:9 Payment refused
pay @ main.js:9
(anonymous) @ main.js:20`,
    headlines: ["Payment refused"],
    at: "main.js:9",
    language: "javascript",
  },
  {
    name: "a syntax error in Chromium",
    text: `Uncaught SyntaxError: Unexpected token '<' (at main.js:1:1)`,
    headlines: ["SyntaxError: Unexpected token '<'"],
    at: "main.js:1",
    language: "javascript",
  },
  {
    name: "Firefox's console",
    text: `Uncaught TypeError: o is undefined
    total http://localhost:5173/src/shop/cart.js:2
    React 12
    <anonymous> http://localhost:5173/src/shop/cart.js:9
cart.js:2:17`,
    headlines: ["TypeError: o is undefined"],
    at: "src/shop/cart.js:2",
    language: "javascript",
  },
  {
    name: "Firefox's console, folded",
    text: `Uncaught ReferenceError: tax is not defined cart.js:2:17`,
    headlines: ["ReferenceError: tax is not defined"],
    at: "cart.js:2",
    language: "javascript",
  },
  {
    name: "Safari's console",
    text: `[Error] Unhandled Promise Rejection: TypeError: Load failed
	load (api.js:7)
	(anonymous function) (main.js:2)`,
    headlines: ["TypeError: Load failed"],
    at: "api.js:7",
    language: "javascript",
  },
  {
    name: "a failed request",
    text: `api.js:12 POST http://localhost:3000/api/cart 500 (Internal Server Error)
save @ api.js:12`,
    headlines: ["POST http://localhost:3000/api/cart failed with status 500"],
    at: "api.js:12",
    language: "javascript",
  },
  {
    name: "a failed request in Firefox",
    text: `XHRGET
http://localhost:3000/api/cart
[HTTP/1.1 404 Not Found 3ms]`,
    headlines: ["GET http://localhost:3000/api/cart failed with status 404"],
    language: "javascript",
  },
  {
    name: "Vue",
    text: `main.js:4 [Vue warn]: Failed to resolve component: Tag 
  at <Cart id=3 >
  at <App>`,
    headlines: ["Vue warn: Failed to resolve component: Tag (in <Cart>)"],
    language: "javascript",
  },
  {
    name: "Vite's server",
    text: `3:04:05 PM [vite] Internal server error: Failed to resolve import "./a" from "src/main.ts". Does the file exist?
  Plugin: vite:import-analysis
  File: /app/src/main.ts:2:15
      at error (file:///app/node_modules/vite/dist/a.js:1:1)`,
    headlines: ['Failed to resolve import "./a" from "src/main.ts". Does the file exist?'],
    at: "/app/src/main.ts:2",
    language: "typescript",
  },
  {
    name: "Rolldown",
    text: `error during build:
  Build failed with 1 error:

  [PARSE_ERROR] Unexpected token
     ╭─[ src/a.ts:2:15 ]
   2 │ const b = (1 +;
  ───╯`,
    headlines: ["Unexpected token"],
    at: "src/a.ts:2",
    language: "typescript",
  },
  {
    name: "Angular, through esbuild",
    text: `✘ [ERROR] NG8001: 'app-tag' is not a known element. [plugin angular-compiler]

    src/app/cart.html:1:0:
      1 │ <app-tag />`,
    headlines: ["NG8001: 'app-tag' is not a known element."],
    at: "src/app/cart.html:1",
    language: "html",
  },
  {
    name: "webpack",
    text: `ERROR in ./src/index.js 4:0-23
Module not found: Error: Can't resolve './cart' in '/app/src'

webpack compiled with 1 error`,
    headlines: ["Module not found: Error: Can't resolve './cart' in '/app/src'"],
    at: "src/index.js:4",
    language: "javascript",
  },
  {
    name: "ts-loader",
    text: `ERROR in /app/src/a.ts
./src/a.ts 3:4-5
[tsl] ERROR in /app/src/a.ts(3,5)
      TS2304: Cannot find name 'x'.`,
    headlines: ["TS2304: Cannot find name 'x'."],
    at: "/app/src/a.ts:3",
    language: "typescript",
  },
  {
    name: "Next.js",
    text: `Failed to compile.

./app/page.tsx:9:11
Type error: Cannot find name 'x'.

>  9 |   x;
     |   ^`,
    headlines: ["Type error: Cannot find name 'x'."],
    at: "app/page.tsx:9",
    language: "typescript",
  },
  {
    name: "Turbopack",
    text: `Error: Turbopack build failed with 1 errors:
./app/page.tsx:3:1
Parsing ecmascript source code failed
> 3 | }
    | ^

Expression expected

    at <unknown> (./app/page.tsx:3:1)`,
    headlines: ["Expression expected"],
    at: "app/page.tsx:3",
    language: "typescript",
  },
  {
    name: "Metro",
    text: `error: Error: Unable to resolve module ./Tag from /app/App.tsx:

None of these files exist:
  * Tag(.ts|.tsx)
> 2 | import Tag from './Tag';
    at resolve (/app/node_modules/metro/src/a.js:1:1)`,
    headlines: ['Unable to resolve "./Tag"'],
    at: "/app/App.tsx:2",
    language: "typescript",
  },
  {
    name: "oxlint",
    text: `  x eslint(no-debugger): No debugger
   ,-[src/a.js:2:3]
 2 |   debugger;
   \`----`,
    headlines: ["eslint(no-debugger): No debugger"],
    at: "src/a.js:2",
    language: "javascript",
  },
  {
    name: "a linter's unix report",
    text: `src/a.js:5:3: No debugger [Error/no-debugger]`,
    headlines: ["no-debugger: No debugger"],
    at: "src/a.js:5",
    language: "javascript",
  },
  {
    name: "Biome",
    text: `src/a.js:2:3 lint/suspicious/noDebugger  FIXABLE  ━━━━

  × No debugger.

lint ━━━━

  × Some errors were emitted while running checks.`,
    headlines: ["lint/suspicious/noDebugger: No debugger."],
    at: "src/a.js:2",
    language: "javascript",
  },
  {
    name: "Prettier",
    text: `[error] src/a.js: SyntaxError: Missing semicolon. (2:7)`,
    headlines: ["Missing semicolon"],
    at: "src/a.js:2",
    language: "javascript",
  },
  {
    name: "prettier --check",
    text: `Checking formatting...
[warn] src/a.js
[warn] Code style issues found in the above file.`,
    headlines: ["prettier: Code style issues found in src/a.js"],
    language: "javascript",
  },
  {
    name: "npm",
    text: `npm ERR! code ETARGET
npm ERR! notarget No matching version found for kit@9.
npm ERR! notarget Check it.`,
    headlines: ["ETARGET: No matching version found for kit@9."],
    language: "javascript",
  },
  {
    name: "npm, quoting an install script",
    text: `npm error code 1
npm error path /app/node_modules/kit
npm error command failed
npm error command sh -c node-gyp rebuild
npm error gyp info it worked if it ends with ok
npm error gyp ERR! stack Error: not found: make`,
    headlines: ["Error: not found: make"],
    language: "javascript",
  },
  {
    name: "npm, which only ran the script",
    text: `Error: no key
    at /app/s.js:1:7
npm error Lifecycle script \`build\` failed with error:
npm error code 1
npm error command failed`,
    headlines: ["Error: no key"],
    at: "/app/s.js:1",
    language: "javascript",
  },
  {
    name: "pnpm",
    text: ` ERR_PNPM_NO_SCRIPT  Missing script: biuld`,
    headlines: ["ERR_PNPM_NO_SCRIPT: Missing script: biuld"],
    language: "javascript",
  },
  {
    name: "Yarn 1",
    text: `yarn run v1.22.22
error Command "biuld" not found.`,
    headlines: ['Command "biuld" not found.'],
    language: "javascript",
  },
  {
    name: "later Yarns",
    text: `➤ YN0000: ┌ Resolution step
➤ YN0082: │ kit@npm:9: No candidates found
➤ YN0000: · Failed with errors in 0s 9ms`,
    headlines: ["YN0082: kit@npm:9: No candidates found"],
    language: "javascript",
  },
  {
    name: "Dart Sass",
    text: `Error: Undefined variable.
  ╷
2 │   color: $brand;
  ╵
  _card.scss 2:10  @use`,
    headlines: ["Undefined variable."],
    at: "_card.scss:2",
    language: "css",
  },
  {
    name: "LibSass",
    text: `Error: Undefined mixin
        on line 2:10 of _card.scss
        from line 1:9 of main.scss`,
    headlines: ["Undefined mixin"],
    at: "_card.scss:2",
    language: "css",
  },
  {
    name: "Less",
    text: `NameError: variable @brand is undefined in /app/a.less on line 2, column 10:
2   color: @brand;`,
    headlines: ["NameError: variable @brand is undefined"],
    at: "/app/a.less:2",
    language: "css",
  },
  {
    name: "PostCSS",
    text: `CssSyntaxError: /app/a.css:5:1: Unclosed block`,
    headlines: ["Unclosed block"],
    at: "/app/a.css:5",
    language: "css",
  },
  {
    name: "Tidy",
    text: `line 3 column 1 - Error: <dvi> is not recognized!`,
    headlines: ["<dvi> is not recognized!"],
    language: "html",
  },
  {
    name: "Prisma's schema",
    text: `error: Type "Strng" is unknown.
  -->  prisma/schema.prisma:7
   |`,
    headlines: ['Type "Strng" is unknown.'],
    at: "prisma/schema.prisma:7",
    language: "javascript",
  },
])("$name", check);

test.each([
  [
    "a missing object in every engine",
    "cart.js:2 Uncaught TypeError: Cannot read properties of undefined (reading 'name')\n    at total (cart.js:2:17)",
    "TypeError: Cannot read properties of undefined (reading 'name')\n    at total (http://localhost:5173/src/shop/cart.js:2:17)",
    'TypeError: can\'t access property "name", o.user is undefined\ntotal@http://localhost:5173/src/shop/cart.js:2:3\n@http://localhost:5173/src/shop/cart.js:9:1',
    "[Error] TypeError: undefined is not an object (evaluating 'o.user.name')\n\ttotal (cart.js:2)\n\tModule Code (main.js:1)",
  ],
  [
    "a request, folded or not",
    "api.js:1 GET http://localhost:3000/cart?t=a 404 (Not Found)",
    "api.js:7 GET http://localhost:3000/cart?t=b 404\nload @ api.js:7",
  ],
  [
    "CORS in two browsers",
    "cart:1 Access to fetch at 'https://api.example.com/cart' from origin 'http://localhost:5173' has been blocked by CORS policy: No 'Access-Control-Allow-Origin' header is present on the requested resource.",
    "Cross-Origin Request Blocked: The Same Origin Policy disallows reading the remote resource at https://api.example.com/cart. (Reason: CORS header ‘Access-Control-Allow-Origin’ missing). Status code: 200.",
  ],
  [
    "two registries",
    "npm error code E404\nnpm error 404 Not Found - GET https://a.example/@shop%2fkit - Not found",
    "npm ERR! code E404\nnpm ERR! 404 Not Found - GET https://b.example/npm/all/@shop%2fkit - no such package",
  ],
])("one signature for %s", (_, ...texts) => {
  expect(new Set(texts.map(signatureOf)).size).toBe(1);
});
