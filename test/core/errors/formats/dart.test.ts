import { expect, test } from "vitest";
import { signatureOf } from "../../../../scripts/eval/score.ts";
import { summaries } from "./summaries.ts";

test.each([
  [
    "the VM, through a dependency",
    `Unhandled exception:
FormatException: Unexpected character (at character 1)
<html>
^

#0      _parse (dart:convert-patch/convert_patch.dart:35:5)
#1      decode (package:tiny_codec/codec.dart:8:3)
<asynchronous suspension>
#2      Cart.load.<anonymous closure> (package:shop/cart.dart:3:5)`,
    ["dart | FormatException: Unexpected character (at character 1) | lib/cart.dart:3"],
  ],
  [
    "Flutter's engine",
    `[ERROR:flutter/runtime/dart_vm_initializer.cc(41)] Unhandled Exception: Bad state: No element
#0      total (package:shop/cart.dart:3:5)`,
    ["dart | Bad state: No element | lib/cart.dart:3"],
  ],
  [
    "dart test",
    `00:01 +2 -1: test/cart_test.dart: adds tax [E]
  Expected: <3>
    Actual: <4>

  package:matcher          expect
  test/cart_test.dart 5:5  main.<fn>

00:01 +2 -1: Some tests failed.`,
    ["dart | Expected: <3> | test/cart_test.dart:5 | adds tax"],
  ],
  [
    "a layout error",
    `════════ Exception caught by rendering library ════════
The following assertion was thrown during layout:
A RenderFlex overflowed by 42 pixels on the right.

The relevant error-causing widget was:
  Row Row:file:///shop/lib/home.dart:12:14
═══════════════════════════════════════════════════════`,
    ["dart | A RenderFlex overflowed by 42 pixels on the right. | /shop/lib/home.dart:12"],
  ],
  [
    "a widget test, once",
    `══╡ EXCEPTION CAUGHT BY FLUTTER TEST FRAMEWORK ╞═══════
The following StateError was thrown running a test:
Bad state: No element

When the exception was thrown, this was the stack:
#0      total (package:shop/cart.dart:3:5)

The test description was:
  shows the cart
═══════════════════════════════════════════════════════
00:02 +0 -1: shows the cart [E]
  Test failed. See exception logs above.`,
    ["dart | Bad state: No element | lib/cart.dart:3 | shows the cart"],
  ],
  [
    "the compiler",
    `lib/a.dart:3:9: Error: Undefined name 'tax'.
  print(tax);
        ^^^
lib/a.dart:1:1: Context: Look here.`,
    ["dart | Undefined name 'tax'. | lib/a.dart:3"],
  ],
  [
    "dart analyze",
    "  error - lib/a.dart:3:9 - Undefined name 'tax'. - undefined_identifier",
    ["dart | undefined_identifier: Undefined name 'tax'. | lib/a.dart:3"],
  ],
  [
    "pub",
    `Because shop depends on tax ^9.0.0 which doesn't match any versions, version
  solving failed.`,
    ["dart | Because shop depends on tax ^9.0.0 which doesn't match any versions, version solving failed."],
  ],
])("reads %s", (_, text, expected) => {
  expect(summaries(text)).toEqual(expected);
});

test.each([
  [
    "dart analyze and flutter analyze",
    "error - lib/a.dart:3:9 - Undefined name 'tax'. Try defining it. - undefined_identifier",
    "error • Undefined name 'tax' • lib/a.dart:5:9 • undefined_identifier",
  ],
  [
    "the analyzer's layouts",
    "error - lib/a.dart:3:9 - Undefined name 'tax'. - undefined_identifier",
    "ERROR|COMPILE_TIME_ERROR|UNDEFINED_IDENTIFIER|/shop/lib/a.dart|3|9|3|Undefined name 'tax'.",
  ],
])("one signature across %s", (_, one, other) => {
  expect(signatureOf(one)).toBe(signatureOf(other));
});

test.each([
  [
    "assertion",
    `'package:shop/cart.dart': Failed assertion: line 3 pos 5: 'n > 0': is not true.
#0      total (package:shop/cart.dart:3:5)`,
    `'package:shop/cart.dart': Failed assertion: line 3 pos 5: 'isOpen': is not true.
#0      total (package:shop/cart.dart:3:5)`,
  ],
])("another signature for another %s", (_, one, other) => {
  expect(signatureOf(one)).not.toBe(signatureOf(other));
});
