import { expect, test } from "vitest";
import { recognise } from "../../../../src/core/errors/recognise.ts";

interface Row {
  name: string;
  text: string;
  type?: string;
  message: string;
  at?: string;
  testName?: string;
  cause?: string;
  count?: number;
}

test.each<Row>([
  {
    name: "a backtrace from a library",
    text: `no rows at /usr/share/perl5/Csv.pm line 9, <$in> line 2.
\tCsv::read('a') called at lib/Cart.pm line 3`,
    message: "no rows",
    at: "lib/Cart.pm:3",
  },
  {
    name: "a compile error",
    text: `syntax error at lib/Cart.pm line 3, near "a b"
Compilation failed in require at main.pl line 1.
BEGIN failed--compilation aborted at main.pl line 1.`,
    message: 'syntax error, near "a b"',
    at: "lib/Cart.pm:3",
  },
  {
    name: "a death after a warning",
    text: `Use of uninitialized value $a in addition (+) at a.pl line 1.
Illegal division by zero at a.pl line 2.`,
    message: "Illegal division by zero",
    at: "a.pl:2",
    count: 2,
  },
  {
    name: "a subtest",
    text: `    #   Failed test 'adds'
    #   at t/cart.t line 3.
    # Looks like you failed 1 test of 1.

#   Failed test 'cart'
#   at t/cart.t line 4.`,
    message: "Failed test 'adds'",
    at: "t/cart.t:3",
    testName: "adds",
  },
])("$name", ({ text, type, message, at, testName, cause, count = 1 }) => {
  const { errors } = recognise(text);
  const [error] = errors;
  const [first] = error.locations;
  expect(error).toMatchObject({ type, message, testName, language: "perl" });
  expect(first && `${first.file}:${first.line}`).toBe(at);
  expect(error.causes.at(-1)?.message).toBe(cause);
  expect(errors).toHaveLength(count);
});
