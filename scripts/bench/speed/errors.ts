// Numbered errors, made the same way by the Worker that seeds them and the client that looks them up.

const WORDS = `account address audit badge balance basket batch billing branch budget cache carrier catalog channel
  charge client comment contact coupon credit customer delivery device discount draft export filter gateway invoice
  label ledger locale member message order parcel payment policy price profile quota refund region report session
  stock ticket token vendor wallet`.split(/\s+/);

const MESSAGES = [
  (name: string) => `TypeError: Cannot read properties of undefined (reading '${name}')`,
  (name: string) => `ReferenceError: ${name} is not defined`,
  (name: string) => `TypeError: store.${name} is not a function`,
  (name: string) => `Error: No handler is registered for ${name} in this module`,
];

const TRACE_CHARS = 2_048;
export const MOST_ERRORS = WORDS.length ** 3;
/** One stored error in this many has a fix that held. */
export const FIXED_EVERY = 4;
export const FILES = ["src/cart.mjs", "src/order.mjs", "src/main.mjs"];
export const SOURCE = Array.from({ length: 200 }, (_, line) => `export const value${line} = ${line};\n`).join("");
export const DIFF = `--- a/src/cart.mjs\n+++ b/src/cart.mjs\n@@ -1,3 +1,3 @@\n export const value0 = 0;\n-export const value1 = 1;\n+export const value1 = 2;\n export const value2 = 2;\n`;

function nameOf(number: number): string {
  return [0, 1, 2].map((place) => WORDS[Math.floor(number / WORDS.length ** place) % WORDS.length]).join("_");
}

/** Another `thrower` makes it another error, which is near the stored one. Line numbers change only the text. */
export function shortTrace(number: number, { thrower = "total", root = "/srv/shop", line = 1 } = {}): string {
  const message = MESSAGES[Math.floor(number / FIXED_EVERY) % MESSAGES.length]?.(nameOf(number));
  const callers = [thrower, "place", "main"];
  return [message, ...FILES.map((file, at) => `    at ${callers[at]} (${root}/${file}:${line + at}:14)`)].join("\n");
}

/** The same error under a web framework's frames, 2 KB in all, and never the same text twice. */
export function longTrace(number: number, place: { thrower?: string; root?: string } = {}): string {
  const someLine = (): number => 1 + Math.floor(Math.random() * 190);
  let text = shortTrace(number, { ...place, line: someLine() });
  for (let depth = 0; text.length < TRACE_CHARS; depth++) {
    const file = `/srv/shop/node_modules/router/lib/${WORDS[depth]}.js`;
    text += `\n    at Layer.handleRequest [as handle] (${file}:${someLine()}:${someLine()})`;
  }
  return text;
}
