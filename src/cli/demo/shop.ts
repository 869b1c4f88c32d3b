import { execFile } from "node:child_process";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { devNull } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { Failure, getErrorCode } from "../../core/failure.ts";

/** A small program with a real bug: it fails on any order that has no coupon. */
const FILES: Record<string, string> = {
  "checkout.mjs": `import { total } from "./src/cart.mjs";

const orders = [
  { id: "A-1", items: [{ price: 40, quantity: 2 }], coupon: { percent: 10 } },
  { id: "A-2", items: [{ price: 15, quantity: 1 }] },
];

for (const order of orders) console.log(order.id, total(order));
`,
  "src/cart.mjs": `export function total(order) {
  const sum = order.items.reduce((all, item) => all + item.price * item.quantity, 0);
  const percent = order.coupon.percent;
  return sum - (sum * percent) / 100;
}
`,
};

const ENTRY = "checkout.mjs";
export const COMMAND = `node ${ENTRY}`;

export const FIX = {
  file: "src/cart.mjs",
  before: "const percent = order.coupon.percent;",
  after: "const percent = order.coupon?.percent ?? 0;",
};

export async function createShop(folder: string): Promise<void> {
  for (const [path, text] of Object.entries(FILES)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), text);
  }
  await git(folder, "init");
  await git(folder, "add", ".");
  await git(folder, "-c", "user.name=Demo", "-c", "user.email=demo@example.com", "commit", "-m", "Add the checkout");
}

export async function cloneShop(from: string, to: string): Promise<void> {
  await git(from, "clone", ".", to);
}

export async function applyFix(folder: string): Promise<void> {
  const path = join(folder, FIX.file);
  await writeFile(path, (await readFile(path, "utf8")).replace(FIX.before, FIX.after));
}

export function runShop(folder: string): Promise<{ passed: boolean; output: string }> {
  return new Promise((resolve) => {
    execFile(process.execPath, [ENTRY], { cwd: folder }, (error, stdout, stderr) =>
      resolve({ passed: !error, output: stdout + stderr }),
    );
  });
}

async function git(cwd: string, ...args: string[]): Promise<void> {
  // The user's own git settings could sign the commit, run hooks, or point at another repository.
  const ours = Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_"));
  const env = { ...Object.fromEntries(ours), GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
  await promisify(execFile)("git", args, { cwd, env }).catch((error: unknown) => {
    throw getErrorCode(error) === "ENOENT" ? new Failure("unsupported", "The demo needs git on PATH.") : error;
  });
}
