export type LanguageName = "javascript" | "python" | "go" | "rust";

const EXTENSIONS: [LanguageName, RegExp][] = [
  ["javascript", /\.(?:[cm]?[jt]s|[jt]sx)$/i],
  ["python", /\.pyw?$/i],
  ["go", /\.go$/],
  ["rust", /\.rs$/],
];
const COPY_SUFFIX = /(?:~|\.(?:bak|backup|old|orig|save|copy))$/i;

export function languageToInstrument(path: string): LanguageName | undefined {
  return EXTENSIONS.find(([, extension]) => extension.test(path))?.[0];
}

/** Source, or a copy of it. A marker that a document or a patch quotes is the user's own text. */
export function mayHoldMarkers(path: string): boolean {
  return languageToInstrument(path.replace(COPY_SUFFIX, "")) !== undefined;
}
