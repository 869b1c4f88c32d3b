import type { Language } from "../../core/errors/language.ts";

/** HTML stands for the scripts in a page. */
const DEBUGGED: readonly Language[] = ["javascript", "typescript", "html", "python", "go", "c", "cpp", "rust"];
const SPELLINGS: Partial<Record<Language, string>> = {
  csharp: "C#",
  php: "PHP",
  sql: "SQL",
  css: "CSS",
  shell: "shell scripts",
  powershell: "PowerShell",
};

/** Says so, if there is no debugger for a language. */
export function explainUnsupported(language: Language | undefined): string | undefined {
  if (!language || DEBUGGED.includes(language)) return undefined;
  const name = SPELLINGS[language] ?? language.charAt(0).toUpperCase() + language.slice(1);
  return `Dejabug cannot debug ${name}. It debugs JavaScript, TypeScript, Python, Go, C, C++ and Rust.`;
}
