import { joinPatterns } from "../../patterns.ts";
import { type Detector, detectByPatterns, requireKeyword } from "../detector.ts";

/** The scheme, its settings and the salt, each ended by `$`, and then the hash, which a database may have cut short. */
const SHAPES: Record<string, RegExp> = {
  bcrypt: /\$2[abxy]?\$\d\d\$[A-Za-z\d./]{8,}/,
  phc: /\$(?:argon2(?:id|i|d)|scrypt|pbkdf2[\w-]{0,8}|bcrypt-sha256)\$(?:[\w=,+./-]{1,128}\$){1,3}[\w+./=-]{8,}/,
  crypt: /\$(?:[1567y]|gy|apr1|sha1|md5)\$(?:[\w=./]{1,64}\$){1,2}[A-Za-z\d./]{22,}/,
  phpass: /\$[PHS]\$[A-Za-z\d./]{31,}/,
  djangoAndWerkzeug: /(?:pbkdf2[_:]sha\d{1,3}|scrypt)(?::\d{1,9}){0,3}\$(?:[\w+./=-]{1,64}\$){1,4}[\w+./=-]{8,}/,
  postgres: /SCRAM-SHA-256\$\d{1,9}:[\w+/=]{1,64}\$[\w+/=:]{8,}/,
  ldapAndSpring: /\{(?:S?SHA\d{0,3}|S?MD5|pbkdf2|scrypt)\}[\w+/=$]{20,}/,
};

const ANY_SHAPE = joinPatterns(Object.values(SHAPES)).source;

/** Not inside a name, as the JVM's `Cart$1$apply$…` is. Django puts `argon2` before that scheme's own prefix. */
export const passwordHashes: Detector = requireKeyword(
  ["$", "sha", "md5}", "{pbkdf2"],
  detectByPatterns(new RegExp(String.raw`(?<!\w(?<!\\[nrt]|argon2))(?<secret>${ANY_SHAPE})`, "g")),
);
