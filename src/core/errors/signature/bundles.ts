import { baseName } from "../paths/plain-path.ts";
import type { Frame } from "../thrown.ts";
import type { MessageRule } from "./message-rules.ts";

const EXTENSION = /(?=(?:\.(?:chunk|bundle|min))?\.(?:[cm]?js|css)\b)/.source;
/** As webpack writes one. No word looks like it, so it is a hash wherever the file is. */
const HEX_HASH = new RegExp(String.raw`[.~_-](?=[a-f]{0,32}\d)[a-f\d]{8,32}${EXTENSION}`);
/** As Rollup and esbuild write one. A word such as `-Settings` can look like it, so it must be in a build's folder. */
const BASE64_HASH = new RegExp(String.raw`[.-](?:[\w-]{8}|(?=[a-z-]{0,19}[A-Z\d])\w{9,20})${EXTENSION}`);
const PLAIN_WORD = /^[.-][a-z]+$/;
const BUILD_OUTPUT = /(?:^|\/)(?:assets|static|chunks|dist|build|_nuxt|_app|_astro)\//;
const NUMBERED_CHUNK = /^\d+(?=\.)/;

/** Nobody writes a line this long. */
const MINIFIED_COLUMN = 400;
const MINIFIED_NAME = /^[\w$]{1,2}$|^(?![a-z]{3})[\w$]{3}$/;

/** A file's name, less what a bundler changes in each build. */
export function toStableName(file: string): string {
  const name = baseName(file);
  if (HEX_HASH.test(name)) return name.replace(HEX_HASH, "").replace(NUMBERED_CHUNK, "<chunk>");
  if (!BUILD_OUTPUT.test(file)) return name;
  return name.replace(BASE64_HASH, (hash) => (PLAIN_WORD.test(hash) ? hash : "")).replace(NUMBERED_CHUNK, "<chunk>");
}

export function isMinified({ file, column = 0 }: Frame): boolean {
  return column > MINIFIED_COLUMN || toStableName(file) !== baseName(file);
}

/** A minifier hands out its short names afresh in each build. */
export function isMinifiedName(name: string, frame: Frame): boolean {
  return MINIFIED_NAME.test(name) && isMinified(frame);
}

/** The same names, where an engine's message quotes the code. Properties keep theirs. */
export const MINIFIED_WORDING: readonly MessageRule[] = [
  {
    name: "minified variable",
    pattern: /(?<=^|^\(0 ?, |", |(?:evaluating|access|' of) ')[A-Za-z_$][\w$]?(?=[.[(']| is (?:not|undefined|null)\b)/g,
    becomes: "<name>",
  },
];

export const BUNDLE_IN_MESSAGE: MessageRule = {
  name: "bundle's hash",
  pattern: /(?<![\w./~-])[\w./~-]{1,300}\.(?:[cm]?js|css)\b/g,
  becomes: (path) => path.slice(0, path.length - baseName(path).length) + toStableName(path),
};
