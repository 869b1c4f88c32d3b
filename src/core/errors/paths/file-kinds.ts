import { LANGUAGES, type Language } from "../language.ts";

const DEPENDENCY_PATHS: readonly RegExp[] = [
  /^$|^<|^\[\w+\]$|^(?:native|undefined|evalmachine\.<anonymous>)$/,
  /^(?:node|bun|ext|deno|jsr|npm|[a-z]+-extension):|^internal\/.*\.js$/,
  /(?:^|\/)(?:node_modules|bower_components|\.yarn|\.pnpm|\.pnp\.c?js)(?:\/|$)/,
  /(?:^|\/)(?:site-packages|dist-packages|\.?venv|\.tox|\.pyenv|\.local\/bin|(?:ana|mini)conda\d?)\//,
  /\/lib(?:64)?\/(?:python|pypy)\d|\/Python[\d.]*(?:\/[\d.]+\/x\d\d)?\/lib\/|\/envs\/[^/]+\/(?:lib|bin)\//i,
  /(?:^|\/)(?:vendor|gems|\.cargo|\.rustup|pkg\/mod|\.m2|\.gradle|\.nuget|\.pub-cache)\//,
  /^\/(?:usr\/(?:local\/)?(?:lib|lib64|include|share(?!\/nginx)|s?bin|go)|rustc|opt\/homebrew|nix\/store)\//,
];

export const TEST_FILE =
  /(?:^|\/)(?:__tests__\/|(?:tests?|specs?|e2e)\/[^/]+$|test_[^/]+$|test-[^/]+\.[Rr]$|[^/]+\.t$|tests?\.\w+$)|(?:[._-](?:test|spec|cy)|[a-z](?:Tests?|Spec))\.\w+$/;

const EXTENSIONS: Record<Language, string> = {
  javascript: "js mjs cjs jsx vue svelte astro",
  typescript: "ts mts cts tsx",
  python: "py pyi pyx",
  java: "java",
  csharp: "cs",
  go: "go",
  rust: "rs",
  cpp: "cpp cc cxx hpp hh",
  c: "c h",
  php: "php",
  ruby: "rb rake erb",
  kotlin: "kt kts",
  swift: "swift",
  lua: "lua",
  shell: "sh bash zsh",
  powershell: "ps1 psm1",
  sql: "sql",
  html: "html htm",
  css: "css scss sass less",
  scala: "scala",
  dart: "dart",
  elixir: "ex exs",
  r: "r",
  perl: "pl pm",
};

const LANGUAGE_BY_EXTENSION = new Map(
  LANGUAGES.flatMap((language) => EXTENSIONS[language].split(" ").map((extension) => [extension, language])),
);

export function isDependency(file: string): boolean {
  return DEPENDENCY_PATHS.some((pattern) => pattern.test(file));
}

export function isTestFile(file: string): boolean {
  return TEST_FILE.test(file);
}

export function detectLanguage(file: string): Language | undefined {
  return LANGUAGE_BY_EXTENSION.get(file.slice(file.lastIndexOf(".") + 1).toLowerCase());
}
