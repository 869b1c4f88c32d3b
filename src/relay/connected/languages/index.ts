import { c } from "./c.ts";
import { classFiles, ruby } from "./class-files.ts";
import { go } from "./go.ts";
import { javascript } from "./javascript.ts";
import type { Language } from "./language.ts";
import { python } from "./python.ts";
import { rust } from "./rust.ts";
import { shell } from "./shell.ts";

const LANGUAGES: readonly Language[] = [javascript, python, go, rust, c, classFiles, ruby, shell];

export function findLanguage(path: string): Language | undefined {
  return LANGUAGES.find(({ files }) => files.test(path));
}
