export const LANGUAGES = [
  "javascript",
  "typescript",
  "python",
  "java",
  "csharp",
  "go",
  "rust",
  "cpp",
  "c",
  "php",
  "ruby",
  "kotlin",
  "swift",
  "lua",
  "shell",
  "powershell",
  "sql",
  "html",
  "css",
  "scala",
  "dart",
  "elixir",
  "r",
  "perl",
] as const;

export type Language = (typeof LANGUAGES)[number];

/** A caller's hint is never an error: "auto" and names we do not know both mean "work it out". */
export function toLanguage(name: string | undefined): Language | undefined {
  const wanted = name?.trim().toLowerCase();
  return LANGUAGES.find((language) => language === wanted);
}
