import { findMatches } from "../../patterns.ts";
import { type Detector, requireKeyword, type Span } from "../detector.ts";

const LETTER = String.raw`A-Za-z\u00c0-\u1fff`;
/** It starts at the `@`, which is quick to find. A first letter after `\` or `%` belongs to an escape. */
const ADDRESS = new RegExp(
  String.raw`@(?<=(?<user>(?<!\\(?=[nrt])|%(?=[\dA-F]{2})|%\d(?=[\dA-F]))[${LETTER}\d_](?:[${LETTER}\d_.+-]|'(?<=\b[OoDd]')){0,63})@)` +
    String.raw`(?<domain>(?:[${LETTER}\d-]{1,63}\.){1,8}(?:[a-z]{2,24}|[A-Z]{2,24}|Com))(?![\w(]|\.[a-z\d])`,
  "g",
);

/** `pkg@1.2.3-rc.final`, `icon@2x.png`, `getty@tty1.service`, and the names of SSH's algorithms. */
const NO_MAIL_DOMAIN =
  /^v?\d+\.[\dx]|^\dx\.|^(?:openssh\.com|libssh\.org)$|\.(?:[cm]?[jt]sx?|vue|json|ya?ml|toml|lock|html|s?css|png|jpe?g|gif|svg|webp|rb|go|java|php|txt|log|patch|tgz|gz|jar|service|socket|timer)$/i;
/** A URL's user or password, an account that stands for a service, or one of Kotlin's labels. */
const NO_MAILBOX = /:\/\/[^\s/?#"',;]*$|(?:^|[^\w.+-])(?:git|hg|this|super|return)$/;
/** A port, a line, a remote path or a prompt: `db.internal:5432`, `load@cart.py:12`, `host.lan:~/app`. */
const PLACE = /^:(?:\d{1,5}(?!\w)|[~/]|[\w.-]+\/)/;
const CONTEXT = 100;

export const emailAddresses: Detector = requireKeyword(["@"], function* (text) {
  for (const match of findMatches(ADDRESS, text)) {
    const { user = "", domain = "" } = match.groups ?? {};
    const end = match.index + match[0].length;
    if (NO_MAIL_DOMAIN.test(domain) || PLACE.test(text.slice(end, end + CONTEXT))) continue;
    if (!NO_MAILBOX.test(readTextBefore(text, match.index))) yield { start: match.index - user.length, end };
  }
});

/** The domains that RFC 2606 and RFC 6761 reserve, and names that tests use as if they were. */
const EXAMPLE_DOMAIN = /[@.](?:(?:example|test)\.[a-z.]+|example|test|invalid|localhost|local)$/i;
/** RFC 2142's mailboxes, and their like. */
const ROLE =
  /^(?:no-?reply|support|help|info|hello|contact|sales|billing|admin|security|abuse|(?:post|web|host)master|team|dev|ops|alerts?|notifications?|test|user|foo)@/i;
const CREDIT = /(?:author|maintainer|copyright)[^\n]*$/i;

/** Whether an address in source code is an example, a role's or an author's credit, and so is not a customer's. */
export function isNonPersonalAddress(text: string, { start, end }: Span): boolean {
  const address = text.slice(start, end);
  return EXAMPLE_DOMAIN.test(address) || ROLE.test(address) || CREDIT.test(readTextBefore(text, start));
}

function readTextBefore(text: string, at: number): string {
  return text.slice(Math.max(0, at - CONTEXT), at);
}
