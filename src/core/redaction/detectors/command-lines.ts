import { type Detector, detectByPatterns, requireKeyword } from "../detector.ts";

/** What stands between two arguments, in a shell line or in a printed argv. */
const GAP = /(?:["'], ?["']| ["']?)/.source;
const ARGUMENT = /(?<secret>[^\s"'`<[-][^\s"'`]*)/.source;
/** In help text a flag is followed by a word in capitals, and in an error by prose. */
const NOT_PROSE =
  /(?![A-Z_]+\b|(?:is|was|or|and|to|for|on|in|flags?|options?|arguments?|requires?d?|must|can(?:not)?)\b)/.source;

function buildPattern(lead: RegExp, gap: string): RegExp {
  return new RegExp(`${lead.source}${gap}${ARGUMENT}`, "g");
}

const afterFlags = detectByPatterns(
  buildPattern(/--(?:[a-z]{1,16}-){0,2}(?:password|passwd|pass|passphrase|token|secret|api-?key)/, GAP + NOT_PROSE),
  buildPattern(
    /\b(?:sshpass|mongo(?:sh|dump|restore)?|(?:docker|podman|az|oc|registry) login)\b[^\r\n]{0,120}?-p/,
    GAP,
  ),
  buildPattern(/\bredis-cli\b[^\r\n]{0,120}?[ "']-a/, GAP),
  buildPattern(/\b(?:mysql|mariadb)[a-z-]{0,8}[ "'][^\r\n]{0,120}?(?<=[ "'])-p/, `["']?`),
  buildPattern(/\bcurl\b[^\r\n]{0,200}?[ "'](?:-u|--user)/, `${GAP}[^\\s:]{0,64}:`),
  buildPattern(/\b(?:sqlcmd|bcp)\b[^\r\n]{0,120}? -P/, GAP),
  buildPattern(/\bldap[a-z]{3,6}\b[^\r\n]{0,120}? -w/, GAP),
  buildPattern(/ -(?:storepass|keypass)/, GAP),
  buildPattern(/ -pass(?:in|out|word)? pass:/, ""),
  buildPattern(/ConvertTo-SecureString(?: -String)?/, ` ["']`),
  /\becho ["']?(?<secret>[^\s"'`]{1,256})(?=["']? ?\|[^\r\n|]{1,120}--password-stdin)/g,
  buildPattern(/\bmachine \S{1,128} login \S{1,128} password/, " "),
);

export const commandLines: Detector = requireKeyword(
  [
    "pass",
    "token",
    "secret",
    "key",
    "mongo",
    "login",
    "redis-cli",
    "mysql",
    "mariadb",
    "curl",
    "sqlcmd",
    "bcp",
    "ldap",
    "securestring",
  ],
  afterFlags,
);
