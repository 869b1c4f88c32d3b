import { describe, expect, test } from "vitest";
import { REDACTED } from "../../../src/core/redaction/detector.ts";
import { redact, redactCode, redactCredentials } from "../../../src/core/redaction/redact.ts";
import { BackedUpEvent } from "../../../src/core/transfer/backup.ts";

/** Made-up digits, with the last chosen to pass Luhn's check. */
function card(prefix: string, length: number): string {
  const body = `${prefix}739158260473915826`.slice(0, length - 1);
  const terms = [...body].reverse().map((digit, index) => Number(digit) * (2 - (index % 2)));
  return body + ((10 - (terms.reduce((sum, term) => sum + (term > 9 ? term - 9 : term), 0) % 10)) % 10);
}
const VISA = card("4", 16);
const grouped = (digits: string, gap: string) => digits.replace(/\d{4}(?=\d)/g, `$&${gap}`);

describe("in output", () => {
  test.each([
    ["No user § in shop", "ann.lee+shop@mail.acme.co.uk"],
    ["expected '§' to be unique", "ann@example.com"],
    ["550 <§>: Recipient address rejected", "o'brien@163.com"],
    ["Could not write to §.", "ZOË@FIRMA.PL"],
    ["§: mailbox is full", "ann@acme.io"],
    ["GET https://shop.test/users/§/orders", "ann@acme.io"],
    ["GET https://shop.test/find?email=§&page=2", "ann%2Bshop%40acme.io"],
    ["next=%2Ffind%3Femail%3D§%26page", "ann%40acme.io"],
    ['{"message":"unknown:\\n§"}', "ann@acme.io"],
    ["declined: §", VISA],
    ["declined: § 12/29", grouped(VISA, " ")],
    ["declined: '§'", grouped(card("51", 16), "-")],
    ["declined: §.", card("37", 15)],
    ['{"cardNumber":"§"}', card("4", 19)],
    ["Invalid card number: §", "4000 1111 2222 3333"],
    ["{ cvc: '§' }", "737"],
    ["No match for §", "219-09-9999"],
    ["No match for §", "JG 10 37 59 A"],
    ["No match for §", "GB82 WEST 1234 5698 7654 32"],
    ["No match for § EUR", "DE89370400440532013000"],
    ["No match for §", "11010519491231002X"],
    ["No match for §", "12345678Z"],
    ["No match for §", "111.444.777-35"],
    ["No match for §", "RSSMRA85T10A562S"],
    ["customerSsn=§", "219099999"],
    ["{'national_id': '§'}", "850709-9805"],
    ["NI number § is taken", "QQ 12 34 56 C"],
    ["passport_no: §", "X1234567"],
    ["Aadhaar § not found", "2345 6789 0124"],
  ])("%s loses %s", (template, value) => {
    expect(redact(template.replace("§", value))).toBe(template.replace("§", REDACTED));
  });

  test.each([
    "git@github.com: Permission denied (publickey).",
    "fatal: deploy@git.acme.io:shop/api.git not found",
    "ssh://deploy@build.acme.io/srv",
    "connect to app@db.internal:5432",
    "npm error pkg@1.2.3 @types/node@20.x vue@3.0.0-rc.final",
    "ENOENT: icon@2x.png logo@dark.svg",
    "total@cart.js:12:3",
    "getty@tty1.service failed",
    "at java.base@17.0.2/java.lang.Thread.run(Thread.java:833)",
    "/go/pkg/mod/go.uber.org/zap@v1.27.0/logger.go:12",
    "no matching cipher: aes128-gcm@openssh.com",
    "this@Cart.total",
    "at 1767225600000, 1767225600000123, 1767225600000123456 and 20260101120000",
    `order ${card("4", 18)}, ${card("4", 13)} and ${card("9", 16)}`,
    `order ${VISA.slice(0, -1)}${(Number(VISA.at(-1)) + 1) % 10}`,
    `expected 0.${VISA}`,
    `commit ab${VISA}cd`,
    "2026-01-01 12:00:00 build 123-45-67890",
    "sin: 0.8414709848",
    "passport 0.7.0 at Martin: 12345678",
    "DE89370400440532013001",
  ])("%s stays", (text) => expect(redact(text)).toBe(text));
});

describe("in code", () => {
  test.each([
    'const user = { email: "ann@example.com", backup: "ann@shop.test" };',
    'from: "no-reply@acme.io",',
    '"author": "Ann Lee <ann@acme.io>",',
    `pay("${"42".repeat(8)}", "123-45-6789");`,
    "db.run(\"UPDATE orders SET state = 'paid' WHERE total > 0\");",
    "INSERT INTO roles (id, name) VALUES (1, 'admin');",
  ])("%s stays", (code) => expect(redactCode(code)).toBe(code));

  test("what may be a customer's goes", () => {
    expect(redactCode(`pay("ann.lee@acme.io", "${VISA}");`)).toBe(`pay("${REDACTED}", "${REDACTED}");`);
  });
});

test("a member's address is no credential", () => {
  expect(redactCredentials("ann.lee@acme.io")).toBe("ann.lee@acme.io");
});

test("a backup's event keeps its author and a usable diff, and loses the customer", () => {
  const diff = "-const state = 0;\n+run(\"UPDATE users SET state = 1 WHERE email = 'ann@example.com'\");\n";
  const event = {
    type: "corrected",
    signature: `v2:${"0".repeat(32)}`,
    by: { id: "usr_1", email: "mia.ford@acme.io" },
    at: 1,
    origin: { source: "a/b", seq: 1 },
    headline: "No user ann@example.com",
    text: "Error: No user ann@example.com",
    fix: { text: "Set the state.", kind: "code", diff },
  };
  expect(BackedUpEvent.parse(event)).toMatchObject({
    ...event,
    headline: `No user ${REDACTED}`,
    text: `Error: No user ${REDACTED}`,
  });
});
