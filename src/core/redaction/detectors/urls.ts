import { type Detector, detectByPatterns, requireKeyword } from "../detector.ts";

/** Runs to the last `@`, because people do not escape the ones in their passwords. */
const PASSWORD = /:\/\/[^\s:/"'`[]{0,128}:(?!\d{1,5}[/?#])(?<secret>[^\s/"`\\]{1,256})(?=@[\w[$-])/g;
/** A slash in a database's password is exactly what makes its URL fail to parse, and be printed. */
const PASSWORD_WITH_SLASH =
  /\b(?:postgres(?:ql)?|mysql|mariadb|mongodb(?:\+srv)?|rediss?|amqps?|smtps?)(?:\+\w{1,16})?:\/\/[\w.-]{0,64}:(?!\d{1,5}[/?#])(?<secret>[^\s"'`\\@]{1,256})(?=@[\w[$-])/g;
const ORACLE_PASSWORD = /(?:oracle:(?:thin|oci):|sqlplus )\w{1,64}\/(?<secret>[^\s@"']{1,128})(?=@)/g;
const TOKEN_AS_USER = /:\/\/(?<secret>[\w-]{24,256})(?=:?@|:x-oauth-basic@)/g;
const GO_MYSQL_PASSWORD = /:(?<=\w:)(?<secret>[^\s:"'`]{1,128})(?=@(?:tcp|unix)\()/g;
const QUERY_PARAMETER =
  /[?&](?:sig|(?:x-amz-|x-goog-|oauth_)?signature|key|appid|code|auth|jwt)=(?<secret>[\w%+/=.~-]{16,})/gi;
const WEBHOOK =
  /(?:hooks\.slack\.com\/\w+(?:\/[A-Z\d]{1,24}){1,3}|discord(?:app)?\.com\/api\/webhooks\/\d+)\/(?<secret>[\w-]{16,})/g;

export const urls: Detector = requireKeyword(
  ["@", "?", "&", "hooks"],
  detectByPatterns(
    PASSWORD,
    PASSWORD_WITH_SLASH,
    ORACLE_PASSWORD,
    TOKEN_AS_USER,
    GO_MYSQL_PASSWORD,
    QUERY_PARAMETER,
    WEBHOOK,
  ),
);
