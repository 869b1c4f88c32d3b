import { type Format, withDefaults } from "../format.ts";
import { JAVASCRIPT_WORDING } from "../javascript/wording.ts";
import { biome } from "./biome.ts";
import { boxedReport } from "./boxed-report.ts";
import { browserConsole, browserStack } from "./browser-console.ts";
import { cors, failedRequest, firefoxRequest } from "./browser-network.ts";
import { esbuild } from "./esbuild.ts";
import { metro } from "./metro.ts";
import { next } from "./next.ts";
import { npm } from "./npm.ts";
import { pnpm } from "./pnpm.ts";
import { prettierCheck, prettierSyntax } from "./prettier.ts";
import { prismaSchema } from "./prisma-schema.ts";
import { less, libSass, postCss } from "./stylesheets.ts";
import { tidy } from "./tidy.ts";
import { unixLint } from "./unix-lint.ts";
import { vite } from "./vite.ts";
import { vueWarning } from "./vue.ts";
import { webpack } from "./webpack.ts";
import { yarn } from "./yarn.ts";

export const WEB_FORMATS: readonly Format[] = withDefaults({ language: "javascript", wording: JAVASCRIPT_WORDING }, [
  biome,
  boxedReport,
  browserConsole,
  browserStack,
  cors,
  esbuild,
  failedRequest,
  firefoxRequest,
  less,
  libSass,
  metro,
  next,
  npm,
  pnpm,
  postCss,
  prettierCheck,
  prettierSyntax,
  prismaSchema,
  tidy,
  unixLint,
  vite,
  vueWarning,
  webpack,
  yarn,
]);
