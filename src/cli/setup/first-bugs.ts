// In both, the coupons are filed under lower-case codes, and the failure shows two files away.

export const FIRST_BUGS = {
  python: {
    command: `${process.platform === "win32" ? "python" : "python3"} main.py`,
    error: "TypeError: 'NoneType' object is not subscriptable",
    files: {
      "main.py": `from checkout import total
from coupons import find_coupon

print("To pay:", total([40, 60], find_coupon("WELCOME10")))
`,
      "checkout.py": `def total(prices, coupon):
    subtotal = sum(prices)
    return subtotal - subtotal * coupon["percent"] / 100
`,
      "coupons.py": `COUPONS = [
    {"code": "WELCOME10", "percent": 10},
    {"code": "LOYAL25", "percent": 25},
]

BY_CODE = {coupon["code"].lower(): coupon for coupon in COUPONS}


def find_coupon(code):
    return BY_CODE.get(code.strip())
`,
    },
  },
  js: {
    command: "node main.mjs",
    error: "TypeError: Cannot read properties of undefined (reading 'percent')",
    files: {
      "main.mjs": `import { total } from "./checkout.mjs";
import { findCoupon } from "./coupons.mjs";

console.log("To pay:", total([40, 60], findCoupon("WELCOME10")));
`,
      "checkout.mjs": `export function total(prices, coupon) {
  const subtotal = prices.reduce((sum, price) => sum + price, 0);
  return subtotal - (subtotal * coupon.percent) / 100;
}
`,
      "coupons.mjs": `const COUPONS = [
  { code: "WELCOME10", percent: 10 },
  { code: "LOYAL25", percent: 25 },
];

const byCode = new Map(COUPONS.map((coupon) => [coupon.code.toLowerCase(), coupon]));

export function findCoupon(code) {
  return byCode.get(code.trim());
}
`,
    },
  },
};
