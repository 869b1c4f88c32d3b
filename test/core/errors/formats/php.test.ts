import { reads } from "./first-error.ts";

reads(
  [
    {
      name: "a chain",
      text: `PHP Fatal error:  Uncaught PDOException: no host in /app/db.php:3
Stack trace:
#0 {main}

Next App\\BootError: failed in /app/boot.php:6
Stack trace:
#0 {main}
  thrown in /app/boot.php on line 6`,
      type: "App\\BootError",
      message: "failed",
      at: "/app/db.php:3",
      cause: "no host",
    },
    {
      name: "Apache's log",
      text: "[Sun Mar 01 10:00:00 2026] [php:error] [pid 7] PHP Fatal error:  Uncaught TypeError: bad in /app/a.php:3\\nStack trace:\\n#0 {main}\\n  thrown in /app/a.php on line 3",
      type: "TypeError",
      message: "bad",
      at: "/app/a.php:3",
    },
    {
      name: "a warning printed twice, on Windows",
      text: `PHP Warning:  Undefined variable $a in C:\\shop\\a.php on line 3

Warning: Undefined variable $a in C:\\shop\\a.php on line 3`,
      type: "Warning",
      message: "Undefined variable $a",
      at: "C:/shop/a.php:3",
    },
    {
      name: "Laravel's log",
      text: `[2026-03-01 10:00:00] local.ERROR: no cart {"exception":"[object] (App\\\\Missing(code: 0): no cart at /app/vendor/a/B.php:9)
[stacktrace]
#0 /app/app/Cart.php(4): A\\\\B->find()
#1 {main}
"}`,
      type: "App\\Missing",
      message: "no cart",
      at: "/app/app/Cart.php:4",
    },
    {
      name: "Symfony's log",
      text: '[2026-03-01T10:00:00+00:00] request.CRITICAL: Uncaught PHP Exception {"exception":"[object] (LogicException(code: 0): no \\"cart\\" at /app/src/Cart.php:9)"} []',
      type: "LogicException",
      message: 'no "cart"',
      at: "/app/src/Cart.php:9",
    },
    {
      name: "Symfony's console",
      text: `In Import.php line 5:

  [RuntimeException]
  No host is set
`,
      message: "No host is set",
      at: "Import.php:5",
    },
    {
      name: "PHPUnit, with a skipped test",
      text: `1) Tests\\CartTest::testSum with data set #1 (2)
TypeError: bad

/app/src/Cart.php:4

--

There was 1 skipped test:

1) Tests\\CartTest::testLater
later`,
      type: "TypeError",
      message: "bad",
      at: "/app/src/Cart.php:4",
      testName: "CartTest::testSum",
    },
    {
      name: "TestDox",
      text: `Cart (Tests\\Cart)
 ✘ Adds tax
   │
   │ Failed asserting that false is true.
   │
   │ /app/tests/CartTest.php:9`,
      message: "Failed asserting that false is true.",
      at: "/app/tests/CartTest.php:9",
      testName: "CartTest::testAddsTax",
    },
    {
      name: "Pest",
      text: `   FAILED  Tests\\Unit\\CartTest > it adds      TypeError
  bad price

  at app/Cart.php:4
  ➜   4▕ return $a;

  1   tests/Unit/CartTest.php:7

  Tests:    1 failed`,
      type: "TypeError",
      message: "bad price",
      at: "app/Cart.php:4",
      testName: "CartTest > it adds",
    },
    {
      name: "Artisan",
      text: `   Illuminate\\Database\\QueryException

  no table

  at vendor/a/Connection.php:80

  9   database/seed.php:7
      A::run()`,
      type: "Illuminate\\Database\\QueryException",
      message: "no table",
      at: "database/seed.php:7",
    },
    {
      name: "PHPStan",
      text: ` ------ ------------
  Line   src/Cart.php
 ------ ------------
  12     Call to an undefined
         method Cart::tax().
         🪪  method.notFound
  20     Undefined variable: $a
 ------ ------------`,
      message: "Call to an undefined method Cart::tax().",
      at: "src/Cart.php:12",
      count: 2,
    },
    {
      name: "Composer",
      text: `  Problem 1
    - Root composer.json requires a/b ^1 -> satisfiable by a/b[1.0].
    - a/b 1.0 requires ext-gd * -> it is missing.`,
      message: "a/b 1.0 requires ext-gd * -> it is missing.",
    },
  ],
  { language: "php", cause: undefined, count: 1 },
);
