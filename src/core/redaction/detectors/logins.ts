import { type Detector, detectByPatterns, filterValues } from "../detector.ts";
import { isGeneratedSecret } from "../secret-values.ts";

const SIGNS_IN =
  /\((?<=(?:[Cc]onnect(?:ion)?|[Ll]ogin|[Aa]uth(?:enticate)?=?|Credentials?|PDO(?:->__construct)?|mysqli)\()/.source;
const ARGUMENT = /(?:["'][^"'\r\n]{0,200}["']|[$\w.]{1,40}), ?/.source;

/** A call that takes a user and then a password, as a stack with arguments or a line of source shows it. */
const afterUser = detectByPatterns(
  new RegExp(String.raw`${SIGNS_IN}${ARGUMENT}["'](?<secret>[^\s"']{8,128})(?=["']\s?\))`, "g"),
  new RegExp(String.raw`${SIGNS_IN}${ARGUMENT}${ARGUMENT}["'](?<secret>[^\s"']{8,128})`, "g"),
  // A Redis client prints the command that failed.
  /name: 'auth',\s{1,20}args: \[ (?:'[^'\r\n]{1,64}', )?'(?<secret>[^'\r\n]{1,256})(?=' \])/g,
);

export const logins: Detector = filterValues(afterUser, isGeneratedSecret);
