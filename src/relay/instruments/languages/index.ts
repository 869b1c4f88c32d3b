import type { LanguageName } from "../../../core/instruments/languages.ts";
import type { Language } from "./language.ts";

/** Each parser is loaded when it is first needed. */
export const LANGUAGES: Record<LanguageName, () => Promise<Language>> = {
  javascript: async () => (await import("./javascript.ts")).javascript,
  python: async () => (await import("./python.ts")).python,
  go: async () => (await import("./go.ts")).go,
  rust: async () => (await import("./rust.ts")).rust,
};
