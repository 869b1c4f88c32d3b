import { realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { TestContext } from "vitest";
import { REPOSITORY } from "../support/cli.ts";
import { needs } from "../support/programs.ts";
import { repository } from "../support/projects.ts";

/** Where scripts/with-web-tools.sh puts them. */
const FOLDER = join(REPOSITORY, "node_modules/.cache/web-tools");

/** The folder of Vite, Lighthouse, tsc, webpack and ESLint. Skips the test when they are not installed. */
export function webTools(context: TestContext) {
  needs(context, "Vite (see scripts/with-web-tools.sh)", ["test", "-f", join(FOLDER, "installed-lock.json")]);
  return realpathSync(join(FOLDER, "node_modules"));
}

/** A repository in which those tools are installed, and `npm run dev` starts Vite on a free port. */
export function webProject(context: TestContext, files: Record<string, string>) {
  const modules = webTools(context);
  const manifest = { name: "shop", private: true, type: "module", scripts: { dev: "vite --host 127.0.0.1 --port 0" } };
  const root = repository({
    files: {
      ".gitignore": "node_modules\n.vite\n",
      "package.json": JSON.stringify(manifest),
      "vite.config.js": 'export default { cacheDir: ".vite" };\n',
      ...files,
    },
  });
  symlinkSync(modules, join(root, "node_modules"));
  return root;
}
