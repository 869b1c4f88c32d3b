import { readdirSync, readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { root } from "./common.mjs";

const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const NOTICE_FILE = /^(licen[cs]e|copying|notice|third.?party)/i;

/** The licence of each package that has one of these source files. */
export function noticesFor(sources) {
  const folders = new Set(sources.flatMap((path) => PACKAGE_FOLDER.exec(path) ?? []));
  const notices = new Set([...folders].map((folder) => readNotice(resolve(root, folder))));
  return ["Dejabug includes code from these packages.", ...[...notices].sort()].join(`\n\n${"-".repeat(80)}\n`);
}

function readNotice(folder) {
  const read = (name) => readFileSync(resolve(folder, name), "utf8").trim();
  const { name, version, license, author } = JSON.parse(read("package.json"));
  const texts = readdirSync(folder)
    .filter((file) => NOTICE_FILE.test(file) && statSync(resolve(folder, file)).isFile())
    .sort()
    .map(read);
  if (texts.length === 0 && !license) throw new Error(`${name} is bundled, but states no licence.`);
  const credit = author ? `, by ${author.name ?? author}` : "";
  return [`${name} ${version} (${license ?? "see below"})${credit}`, ...texts].join("\n\n");
}
