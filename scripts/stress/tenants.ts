import { execFileSync } from "node:child_process";
import { appendFileSync, cpSync, mkdirSync, writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { addUser } from "../../src/client/admin.ts";
import type { Gateway } from "../../src/client/gateway.ts";
import type { Stack } from "./stack.ts";
import { inLanes } from "./wait.ts";

/** Each is one bug, on one line of the shop. */
export const BUGS = ["amount", "currency", "discount", "shipping", "voucher", "weight"] as const;

/** One project of one workspace. */
export interface Place {
  name: string;
  email: string;
  gateway: Gateway;
  /** The repository that a relay serves. A project that is known only by its name has none. */
  root?: string;
}

export function traceOf(bug: (typeof BUGS)[number], root = "/srv/shop"): string {
  const frames = `    at total (${root}/cart.mjs:${BUGS.indexOf(bug) + 3}:22)\n    at ${root}/main.mjs:2:13`;
  return `TypeError: Cannot read properties of undefined (reading '${bug}')\n${frames}`;
}

export async function newWorkspace({ admin }: Stack, name: string): Promise<Place> {
  const email = `${name}@example.com`;
  return { name, email, gateway: { ...admin, token: (await addUser(admin, { email })).api_key } };
}

/** Each workspace has a project without a relay, and its share of the repositories, each a project of its own. */
export async function populate(stack: Stack, workspaces: number, repositories: number): Promise<Place[]> {
  const names = Array.from({ length: workspaces }, (_, index) => `dev-${index}`);
  const named = await inLanes(names, (name) => newWorkspace(stack, name));
  const template = makeShop(join(stack.folder, "template"));
  const checkouts = Array.from({ length: repositories }, (_, index) => index).flatMap((index) => {
    const [owner, name] = [named[index % workspaces], `shop-${index}`];
    const root = join(stack.folder, name);
    cpSync(template, root, { recursive: true });
    appendFileSync(join(root, ".git/config"), `[remote "origin"]\n\turl = https://git.example/acme/${name}.git\n`);
    return owner ? { ...owner, name, root } : [];
  });
  return [...named, ...checkouts];
}

function makeShop(root: string): string {
  mkdirSync(root);
  const sums = BUGS.map((bug) => `  sum += order.extra.${bug};\n`).join("");
  writeFileSync(join(root, "cart.mjs"), `export function total(order) {\n  let sum = 0;\n${sums}  return sum;\n}\n`);
  writeFileSync(join(root, "main.mjs"), 'import { total } from "./cart.mjs";\nconsole.log(total({}));\n');
  const identity = ["-c", "user.name=Stress", "-c", "user.email=stress@example.com"];
  const env = { ...process.env, GIT_CONFIG_GLOBAL: devNull };
  for (const command of ["init --template=", "add .", "commit -m shop"]) {
    execFileSync("git", [...identity, ...command.split(" ")], { cwd: root, env, stdio: "pipe" });
  }
  return root;
}
