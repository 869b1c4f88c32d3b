import { describe, expect, test } from "vitest";
import { signatureOf } from "../../../../scripts/eval/score.ts";
import { check, type Row } from "./rows.ts";

describe("Python", () => {
  test.each<Row>([
    {
      name: "a chain, through the standard library",
      text: String.raw`Traceback (most recent call last):
  File "C:\shop\conf.py", line 3, in load
    return json.loads(text)
  File "C:\Python312\Lib\json\decoder.py", line 355, in raw_decode
    raise JSONDecodeError("Expecting value")
json.decoder.JSONDecodeError: Expecting value

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "C:\shop\main.py", line 7, in <module>
    raise RuntimeError("no start") from e
RuntimeError: no start`,
      headlines: ["RuntimeError: no start"],
      at: "C:/shop/conf.py:3",
      language: "python",
      causes: ["Expecting value"],
    },
    {
      name: "a syntax error, which has no heading",
      text: `  File "/app/a.py", line 2\n    x = (1,\n        ^\nSyntaxError: '(' was never closed`,
      headlines: ["SyntaxError: '(' was never closed"],
      at: "/app/a.py:2",
    },
    {
      name: "an exception group",
      text: `  + Exception Group Traceback (most recent call last):
  |   File "/app/main.py", line 6, in <module>
  | ExceptionGroup: unhandled errors in a TaskGroup (2 sub-exceptions)
  +-+---------------- 1 ----------------
    | Traceback (most recent call last):
    |   File "/app/main.py", line 3, in work
    | ValueError: bad tax
    +---------------- 2 ----------------
    | Traceback (most recent call last):
    |   File "/app/main.py", line 4, in rest
    | TimeoutError
    +------------------------------------`,
      headlines: ["ValueError: bad tax", "TimeoutError"],
      at: "/app/main.py:3",
    },
    {
      name: "pytest, long and short",
      text: `______ TestCart.test_sum ______

    def test_sum(self):
>       assert total() == 2
E       assert 1 == 2
E        +  where 1 = total()

tests/test_a.py:5: AssertionError
______ ERROR collecting tests/test_b.py ______
tests/test_b.py:1: in <module>
    import nope
E   ModuleNotFoundError: No module named 'nope'
====== short test summary info ======`,
      headlines: ["AssertionError: assert 1 == 2", "ModuleNotFoundError: No module named 'nope'"],
      at: "tests/test_a.py:5",
      testName: "TestCart.test_sum",
    },
    {
      name: "unittest",
      text: `FAIL: test_vat (tests.test_tax.TaxTest.test_vat)
------
Traceback (most recent call last):
  File "/app/tests/test_tax.py", line 5, in test_vat
    self.assertEqual(0, 20)
AssertionError: 0 != 20`,
      headlines: ["AssertionError: 0 != 20"],
      at: "/app/tests/test_tax.py:5",
      testName: "TaxTest.test_vat",
    },
    {
      name: "pytest's summary alone",
      text: `FAILED tests/test_a.py::TestCart::test_sum - KeyError: 'tax'`,
      headlines: ["KeyError: 'tax'"],
      testName: "TestCart.test_sum",
      language: "python",
    },
    {
      name: "pytest --tb=line",
      text: `/app/cart.py:11: KeyError: 'tax'
=== short test summary info ===
FAILED tests/test_a.py::test_a - KeyError: 'tax'`,
      headlines: ["KeyError: 'tax'"],
      at: "/app/cart.py:11",
      testName: "test_a",
      language: "python",
    },
    {
      name: "a conftest that does not import",
      text: `ImportError while loading conftest '/app/conftest.py'.
conftest.py:1: in <module>
    import redis
E   ModuleNotFoundError: No module named 'redis'`,
      headlines: ["ModuleNotFoundError: No module named 'redis'"],
      at: "conftest.py:1",
      language: "python",
    },
    {
      name: "mypy, wrapped",
      text: `a.py:5:16: error: Name "tax" is not
defined  [name-defined]
        return tax
Found 1 error in 1 file`,
      headlines: ['name-defined: Name "tax" is not defined'],
      at: "a.py:5",
      language: "python",
    },
    {
      name: "Pyright",
      text: `/app/a.py
  /app/a.py:2:16 - error: "tax" is not defined (reportUndefinedVariable)`,
      headlines: ['reportUndefinedVariable: "tax" is not defined'],
      at: "/app/a.py:2",
      language: "python",
    },
    {
      name: "Ruff",
      text: `F401 [*] \`os\` imported but unused
 --> a.py:1:8
  |
1 | import os
  |`,
      headlines: ["F401: `os` imported but unused"],
      at: "a.py:1",
      language: "python",
    },
    {
      name: "Ruff, grouped",
      text: `a.py:
  1:8 F401 [*] \`os\` imported but unused`,
      headlines: ["F401: `os` imported but unused"],
      at: "a.py:1",
      language: "python",
    },
    {
      name: "pylint, errors first",
      text: `a.py:1:0: C0114: Missing module docstring (missing-module-docstring)
a.py:2:15: E0602: Undefined variable 'tax' (undefined-variable)`,
      headlines: ["E0602: Undefined variable 'tax'", "C0114: Missing module docstring"],
      at: "a.py:2",
      language: "python",
    },
    {
      name: "pip",
      text: `ERROR: Could not find a version that satisfies the requirement kit
ERROR: No matching distribution found for kit`,
      headlines: ["Could not find a version that satisfies the requirement kit"],
      language: "python",
    },
    {
      name: "uv",
      text: `  × No solution found when resolving dependencies:
  ╰─▶ Because kit was not
      found, it failed.`,
      headlines: ["No solution found when resolving dependencies: Because kit was not found, it failed."],
      language: "python",
    },
    {
      name: "Poetry",
      text: "Installing dependencies\n\npyproject.toml changed significantly since poetry.lock was last generated.",
      headlines: ["pyproject.toml changed significantly since poetry.lock was last generated."],
      language: "python",
    },
    {
      name: "Django's checks, raised in a thread",
      text: `Traceback (most recent call last):
  File "/app/.venv/django/base.py", line 5, in check
    raise SystemCheckError(msg)
django.core.management.base.SystemCheckError: SystemCheckError: System check identified some issues:

ERRORS:
shop.Order.price: (fields.E130) No decimal places.
	HINT: Add some.`,
      headlines: ["fields.E130: shop.Order.price: No decimal places."],
      language: "python",
    },
    {
      name: "a warning",
      text: `/app/a.py:2: DeprecationWarning: pay is old
  pay()`,
      headlines: ["DeprecationWarning: pay is old"],
      at: "/app/a.py:2",
      language: "python",
    },
    {
      name: "Jupyter",
      text: `KeyError        Traceback (most recent call last)
Cell In[7], line 1
----> 1 total({})

File /app/cart.py:5, in total(o)
      4 def total(o):
----> 5     return o['tax']

KeyError: 'tax'`,
      headlines: ["KeyError: 'tax'"],
      at: "/app/cart.py:5",
      language: "python",
    },
    {
      name: "Rich, with a folded path",
      text: `╭─ Traceback (most recent call last) ─╮
│ /app/shop/orders/checkout/payments/ │
│ cart.py:5 in total                  │
│                                     │
│ ❱ 5 │   return o['tax']             │
╰─────────────────────────────────────╯
KeyError: 'tax'`,
      headlines: ["KeyError: 'tax'"],
      at: "/app/shop/orders/checkout/payments/cart.py:5",
      language: "python",
    },
  ])("$name", check);
});

test.each([
  [
    "pytest -q and -vv",
    "___ test_a ___\ntest_a.py:2: in test_a\n    assert got == want\nE   assert [1, 2, 3, 4, 5, 6, ...] == [1]\nE     Left contains 6 more items, first extra item: 2",
    "___ test_a ___\ntest_a.py:2: in test_a\n    assert got == want\nE   assert [1, 2, 3, 4, 5, 6, 7] == [1]\nE     Left contains 6 more items, first extra item: 2",
  ],
  [
    "a cell that is run again",
    "KeyError   Traceback (most recent call last)\nCell In[1], line 1\n----> 1 row['tax']\n\nKeyError: 'tax'",
    "KeyError   Traceback (most recent call last)\nCell In[8], line 8\n----> 8 row['tax']\n\nKeyError: 'tax'",
  ],
  ["Ruff and flake8", "a.py:1:1: F821 Undefined name `tax`", "./a.py:4:1: F821 undefined name 'tax'"],
])("one signature for %s", (_, ...texts) => {
  expect(new Set(texts.map(signatureOf)).size).toBe(1);
});
