import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { Failure, getErrorCode, getErrorMessage, ignoreFailure } from "../../core/failure.ts";
import { git } from "../../relay/git/run.ts";
import { quoteForShell, selfCommand } from "../installation.ts";
import { type Format, print } from "../terminal.ts";

/** In both, the coupons are filed under lower-case codes, and the failure shows two files away. */
const FIRST_BUGS = {
  python: {
    command: `${process.platform === "win32" ? "python" : "python3"} main.py`,
    error: "TypeError: 'NoneType' object is not subscriptable",
    files: {
      "main.py": `from checkout import total
from coupons import find_coupon

print("To pay:", total([40, 60], find_coupon("WELCOME10")))
`,
      "checkout.py": `def total(prices, coupon):
    subtotal = sum(prices)
    return subtotal - subtotal * coupon["percent"] / 100
`,
      "coupons.py": `COUPONS = [
    {"code": "WELCOME10", "percent": 10},
    {"code": "LOYAL25", "percent": 25},
]

BY_CODE = {coupon["code"].lower(): coupon for coupon in COUPONS}


def find_coupon(code):
    return BY_CODE.get(code.strip())
`,
    },
  },
  js: {
    command: "node main.mjs",
    error: "TypeError: Cannot read properties of undefined (reading 'percent')",
    files: {
      "main.mjs": `import { total } from "./checkout.mjs";
import { findCoupon } from "./coupons.mjs";

console.log("To pay:", total([40, 60], findCoupon("WELCOME10")));
`,
      "checkout.mjs": `export function total(prices, coupon) {
  const subtotal = prices.reduce((sum, price) => sum + price, 0);
  return subtotal - (subtotal * coupon.percent) / 100;
}
`,
      "coupons.mjs": `const COUPONS = [
  { code: "WELCOME10", percent: 10 },
  { code: "LOYAL25", percent: 25 },
];

const byCode = new Map(COUPONS.map((coupon) => [coupon.code.toLowerCase(), coupon]));

export function findCoupon(code) {
  return byCode.get(code.trim());
}
`,
    },
  },
};

export async function tryIt(folder: string, options: Format & { lang: keyof typeof FIRST_BUGS }): Promise<void> {
  const { files, command, error } = FIRST_BUGS[options.lang];
  const path = resolve(folder);
  try {
    await mkdir(dirname(path), { recursive: true });
    await mkdir(path);
    for (const [name, text] of Object.entries({ ...files, ".gitignore": "__pycache__/\n" }))
      await writeFile(join(path, name), text, { flag: "wx" });
  } catch (problem) {
    if (getErrorCode(problem) !== "EEXIST")
      throw new Failure("invalid_argument", `Cannot make ${path}: ${getErrorMessage(problem)}`);
    throw new Failure("refused", `${path} is already there. Name a new folder: ${selfCommand()} try FOLDER`);
  }
  await commitAll(path);

  const prose = `Made ${path}: three files with one bug, in a file that the stack trace does not name.

1. See it fail with ${error}
     cd ${quoteForShell(folder.startsWith("-") ? path : folder)}
     ${command}
2. Let your agent run and debug it:
     ${selfCommand()} allow ${quoteForShell(command)}
3. Start your agent in that folder, and say:
     "${command} fails. Use Dejabug to find the cause, fix it and verify the fix."
4. Bring the bug back with \`git checkout .\`, and ask again. This time lookup_error has the fix.

Its errors are private, unless you run \`${selfCommand()} workspace use TEAM\` in it.`;
  print(options, { folder: path, files: Object.keys(files), command, error }, prose);
}

/** As a repository it is a project of its own, even inside another, and its fix is remembered as a diff. */
async function commitAll(path: string): Promise<void> {
  const identity = { "user.name": "Dejabug", "user.email": "try@dejabug.invalid", "commit.gpgSign": "false" };
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Add a checkout with one bug"]]) {
    if ((await git(path, args, { config: identity }).catch(ignoreFailure))?.status !== 0) break;
  }
}
