import { build } from "esbuild";
import { root } from "./common.mjs";

export const PAGE_SCRIPT = "dejabug:page-script";

/** What the proxy puts into pages, as a module whose default export is its text. */
export async function pageScriptModule() {
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: ["src/relay/page/script/main.ts"],
    bundle: true,
    format: "iife",
    target: "es2022",
    minify: true,
    write: false,
  });
  return `export default ${JSON.stringify(outputFiles[0].text)};`;
}

export const pageScript = {
  name: "page-script",
  setup(builder) {
    builder.onResolve({ filter: new RegExp(`^${PAGE_SCRIPT}$`) }, () => ({ path: "script", namespace: "page" }));
    builder.onLoad({ filter: /^script$/, namespace: "page" }, async () => ({ contents: await pageScriptModule() }));
  },
};
