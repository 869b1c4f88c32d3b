import { printable } from "../../text/printable.ts";

const URL_LIKE = /^[a-z][a-z+-]{1,20}:\/\//;

/** What stands between a tool's name for a file and the file's path, in the order it is peeled off. */
const WRAPPINGS: readonly RegExp[] = [
  /^(?:rsc|about):\/\/React\/\w+\//,
  /^(?:file|unix):\/\/(?:localhost)?/,
  /^webpack-internal:\/{3}(?:\([\w-]+\)\/)?/,
  /^webpack:\/{1,2}(?:@[\w.-]+\/)?[\w.-]*\/(?:\([\w-]+\)\/)?/,
  /^(?:turbopack:\/{3})?\[project\]\//,
  /^https?:\/\/[^/]+\/(?:@fs(?=\/))?/,
  /^\/\/\?\//,
  /^\/(?=[A-Za-z]:\/)/,
  /^(?:\.\/)+/,
];

/** Most frames are so already. */
const PLAIN = /^\/?\w[\w./@-]*$/;

/** A path with forward slashes, from a URL, a bundler's name or a Windows path. */
export function toPlainPath(spelling: string): string {
  if (PLAIN.test(spelling)) return spelling;
  const slashed = spelling.trim().replace(/\\+/g, "/");
  const path = URL_LIKE.test(slashed) ? decodePercents(slashed.replace(/[?#].*/, "")) : slashed;
  return WRAPPINGS.reduce((rest, wrapping) => rest.replace(wrapping, ""), path);
}

export function isAbsolute(path: string): boolean {
  return /^(?:[A-Za-z]:|~)?\//.test(path);
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function parentFolder(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

function decodePercents(url: string): string {
  try {
    return printable(decodeURIComponent(url)).replaceAll("\n", " ");
  } catch {
    return url;
  }
}
