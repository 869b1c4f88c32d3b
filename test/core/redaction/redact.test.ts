// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the strings are samples of source code
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { recognise } from "../../../src/core/errors/recognise.ts";
import { REDACTED } from "../../../src/core/redaction/detector.ts";
import { redact } from "../../../src/core/redaction/redact.ts";
import { cases } from "../../fixtures/corpus/secrets.mjs";

const SEEDS = Array.from({ length: 20 }, (_, seed) => seed);
const VALUE = ["Zq9x", "K2mW", "p7Lr", "T4vb", "N8cd"].join("");
const pemEdge = (word: string) => `-----${word} PRIVATE ${"KEY"}-----`;

describe("the generated cases", () => {
  test.each(SEEDS)("lose every secret and keep every look-alike, with seed %i", (seed) => {
    const wrong = cases(seed).filter(({ text, secret, keep }) => {
      const { redacted } = recognise(text);
      return secret
        ? redacted.includes(secret.slice(0, 8)) || redacted.includes(secret.slice(-8))
        : !redacted.includes(keep);
    });
    expect(wrong).toEqual([]);
  });

  test("keep their signature when the secret changes", () => {
    const secrets = (seed: number) => cases(seed).filter(({ secret }) => secret);
    const signatureOf = (text: string) => recognise(text).errors[0].signature;
    const others = secrets(2);
    const changed = secrets(1).filter(
      ({ text, secret }, index) => signatureOf(text.replace(secret, others[index].secret)) !== signatureOf(text),
    );
    expect(changed).toEqual([]);
  });
});

test.each([
  'const apiKey = "§";',
  'password: str = "§"',
  "'db_pass' => '§',",
  'token := "§"',
  'config["secret"] = "§"',
  "<password>§</password>",
  '<add key="ApiKey" value="§" />',
  "password = §",
  "spring.datasource.password=§",
  "Config(user=ana, password=§)",
  "MAPS_KEY=§",
  "PRIVATE-TOKEN: §",
  "Authorization: §",
  "headers.set('Authorization', 'Digest §')",
  "deploy --token § --force",
  "['deploy', '--password', '§']",
  "mysql -u root -p§ shop",
  "docker login -u ci -p § example.com",
  "redis-cli -h cache -a § ping",
  "app:§@tcp(db:3306)/shop",
  "CREATE USER app WITH PASSWORD '§';",
  "ALTER USER app IDENTIFIED BY '§';",
  "Incorrect API key provided: §",
  "jdbc:oracle:thin:app/§@db:1521/shop",
  "PDO->__construct('mysql:host=db', 'root', '§')",
  "requests.get(url, auth=('admin', '§'))",
  'source.setPassword("§");',
  "headers.set('X-Api-Key', '§')",
  "process.env.DB_PASSWORD || '§'",
  "command: { name: 'auth', args: [ '§' ] }",
  "ENV DB_PASSWORD §",
  "[password] => §",
  "user%3Dapp%26password%3D§%26x%3D1",
  "&quot;password&quot;:&quot;§&quot;",
  "keytool -storepass § -list",
  "echo '§' | docker login --password-stdin",
  "new Client({ key: '§' })",
  "?db=postgres%3A%2F%2Fapp%3A§%40db%3A5432%2Fshop",
  "?next=%2Fgo%3Fto%3Dhttps%253A%252F%252Fci%253A§%2540git.example.com",
  "%7B%22password%22%3A%22§%22%7D",
  "first\n50% done\n\nGET /a%20b\nplain\nurl=redis%3A%2F%2F%3A§%40cache\nlast",
  "password_digest: '§'",
])("redacts %s", (template) => {
  expect(redact(template.replace("§", VALUE))).toBe(template.replace("§", REDACTED));
});

test.each(["Invalid token §", "reset_token (§) has expired", "/weather?q=Oslo&appid=§", "{ appid: '§' }"])(
  "redacts hex in %s",
  (template) => {
    expect(redact(template.replace("§", "3f9a0c7e".repeat(4)))).toBe(template.replace("§", REDACTED));
  },
);

test.each([
  ["", "2b", "12", VALUE.repeat(2)],
  ["", "argon2id", "v=19", "m=65536,t=3,p=4", VALUE, VALUE],
  ["", "scrypt", "ln=16,r=8,p=1", VALUE, VALUE],
  ["", "6", "rounds=5000", "salt", VALUE.repeat(4)],
  ["pbkdf2_sha256", "600000", VALUE, `${VALUE}=`],
  ["scrypt:32768:8:1", VALUE, VALUE],
])("redacts the password hash %s$%s", (...fields) => {
  expect(redact(`expected '${fields.join("$")}' to match`)).toBe(`expected '${REDACTED}' to match`);
});

test.each([
  "at shop.Cart$1$apply$anonymousFunctionWithLongName(Cart.scala:3)",
  "appId: com.acme.shop2",
  "secret: db-credentials not found",
  "token_type=bearer expires_in=3600",
  "session_id: 0f8fad5b-d9cb-469f-a165-70867728950e",
  "PARTITION_KEY=tenant_2024",
  "['username', 'password', 'remember_me']",
  "PASS src/auth2.test.ts",
  "password authentication failed",
])("has no credential to find in %s", (text) => {
  expect(redact(text)).toBe(text);
});

test.each([
  ["DB_PASSWORD=a,b)c;d ./run", "DB_PASSWORD=§ ./run"],
  ["  password: letmein", "  password: §"],
  ["postgres://app:pa/ss@db/shop", "postgres://app:§@db/shop"],
  ["Uid=sa;Pwd={correcthorse};", "Uid=sa;Pwd={§};"],
  ["postgres://app:p@ss@db/shop", "postgres://app:§@db/shop"],
  ['{"password":"a\\"b","n":1}', '{"password":"§","n":1}'],
])("takes the whole value from %s", (text, expected) => {
  expect(redact(text)).toBe(expected.replace("§", REDACTED));
});

test.each([
  "password = req.body.password",
  "token: string",
  "apiKey: process.env.KEY",
  "secret: Uint8Array;",
  "password: SecretStr",
  "connect(user=user, password=password)",
  "const token = await sign(payload, secret);",
  "this.apiKey = options.apiKey ?? fallback;",
  'SECRET_KEY = os.environ["SECRET_KEY"]',
  'type={hidden ? "password" : "text"}',
  'errors = { password: "Password is required" };',
  'fetch(url, { credentials: "include" });',
  'log("token=" + token + ", user=" + user);',
  "<Login password={password} />",
  "if (password === confirmation) return;",
  "DB_PASSWORD=$DB_PASSWORD",
  "token: ${{ secrets.NPM_TOKEN }}",
  "Authorization: `Bearer ${token}`",
  "`postgres://${user}:${password}@db/shop`",
  "error: --password is required",
  `if (text.startsWith("${pemEdge("BEGIN")}")) count=1;`,
])("leaves alone %s", (code) => expect(redact(code)).toBe(code));

test("a private key keeps its lines, behind log prefixes too", () => {
  const key = (line: string, last: string) =>
    [pemEdge("BEGIN"), line, line, last, pemEdge("END"), "after"].map((each) => `# ${each}`).join("\r\n");
  expect(redact(key(VALUE.repeat(3), VALUE))).toBe(key(REDACTED, REDACTED));
});

test("redaction is idempotent and keeps every line", () => {
  const whole = fc.constantFrom(...cases(1).map(({ text }) => text));
  const secret = fc.constantFrom(...cases(1).flatMap((each) => each.secret ?? []));
  const syntax = fc.constantFrom(..."password|TOKEN|=|: |\"|'|\\|\n| |@|://|Bearer |cookie: |;|-p|[".split("|"));
  fc.assert(
    fc.property(
      fc.array(fc.oneof(whole, secret, syntax, syntax, syntax, fc.string()), { maxLength: 20, size: "max" }),
      (pieces) => {
        const text = pieces.join("");
        const redacted = redact(text);
        expect(redact(redacted)).toBe(redacted);
        expect(redacted.split("\n")).toHaveLength(text.split("\n").length);
      },
    ),
    { seed: 1, numRuns: 2000 },
  );
});
