interface Prefix {
  name: string;
  pattern: RegExp;
  /** Ordinary output can look like this too, so it is a prefix only if most lines have it. */
  ambiguous?: true;
}

/** Outermost first. Each takes at most one space after it, because the rest is the program's own indentation. */
const PREFIXES: readonly Prefix[] = [
  { name: "Markdown quote", pattern: /^>(?: |$)/, ambiguous: true },
  { name: "gh run view", pattern: /^[^\t]{1,100}\t[^\t]{1,100}\t(?=\d{4}-\d\d-\d\dT)/ },
  { name: "Docker Compose", pattern: /^[A-Za-z][\w.-]{0,62}[-_]\d{1,3} {1,40}\|(?: |$)/ },
  { name: "named container", pattern: /^[A-Za-z][\w.-]{0,62} {1,40}\|(?: |$)/, ambiguous: true },
  {
    name: "timestamp",
    pattern: /^\[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?\]?(?:\s|$)/,
  },
  { name: "clock", pattern: /^\[?\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?: [AP]M)?\]?(?: |$)/ },
  { name: "Kubernetes, GitLab, Heroku", pattern: /^(?:std(?:out|err) [FP]|\d\d[OE]\+?|app\[[\w.-]{1,40}\]:)(?: |$)/ },
  { name: "syslog", pattern: /^[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d \S{1,64} [^\s:]{1,64}:(?: |$)/ },
  { name: "BuildKit", pattern: /^#\d{1,3} \d{1,5}\.\d{1,3}(?: |$)/ },
  { name: "BuildKit's summary", pattern: /^\d{1,5}\.\d{1,3}(?: |$)/, ambiguous: true },
  { name: "pm2", pattern: /^\d{1,3}\|[\w.-]{1,40} {0,40}\|(?: |$)/ },
  { name: "Turborepo", pattern: /^[@a-z][\w@/.-]{0,62}(?::[a-z][\w-]{0,30}){1,2}:(?: |$)/, ambiguous: true },
  { name: "pnpm", pattern: /^[\w.-]{1,40}\/[\w./-]{1,62} [\w:-]{1,30}:(?: |$)/, ambiguous: true },
  { name: "concurrently, kubectl", pattern: /^\[[\w@/.:-]{1,100}\](?: |$)/, ambiguous: true },
  { name: "CI annotation", pattern: /^##\[(?:error|warning|group|endgroup)\]/ },
];

/** Removes what CI systems, containers and task runners put in front of a program's lines. */
export function stripPrefixes(lines: readonly string[]): readonly string[] {
  return PREFIXES.reduce(strip, lines);
}

function strip(lines: readonly string[], { pattern, ambiguous }: Prefix): readonly string[] {
  const prefixed = lines.filter((line) => pattern.test(line)).length;
  if (prefixed === 0) return lines;
  if (ambiguous && (prefixed < 2 || prefixed * 2 <= lines.filter(Boolean).length)) return lines;
  return lines.map((line) => line.replace(pattern, ""));
}
