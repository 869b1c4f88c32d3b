import { reads } from "./first-error.ts";

reads(
  [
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
  ],
  { language: "perl", cause: undefined, count: 1 },
);
