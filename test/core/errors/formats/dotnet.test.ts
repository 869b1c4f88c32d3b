import { expect, test } from "vitest";
import { signatureOf } from "../../../../scripts/eval/score.ts";
import { summaries } from "./summaries.ts";

test.each([
  [
    "an aggregate, one error each",
    `Unhandled exception. System.AggregateException: One or more errors occurred. (a) (b)
 ---> System.FormatException: a
   at Acme.Cart.<>c.<Total>b__0_0() in /shop/Cart.cs:line 6
   --- End of inner exception stack trace ---
   at Acme.Program.Main() in /shop/Program.cs:line 4
 ---> (Inner Exception #1) System.TimeoutException: b
   at Acme.Tax.Fetch() in /shop/Tax.cs:line 2<---`,
    ["csharp | System.FormatException: a | /shop/Cart.cs:6", "csharp | System.TimeoutException: b | /shop/Tax.cs:2"],
  ],
  [
    "a translated trace",
    `System.Exception: leer
   bei Acme.Cart.Total() in C:\\shop\\Cart.cs:Zeile 6.`,
    ["csharp | System.Exception: leer | C:/shop/Cart.cs:6"],
  ],
  [
    "Unity",
    `NullReferenceException: no object
Player.Update () (at Assets/Player.cs:14)`,
    ["csharp | NullReferenceException: no object | Assets/Player.cs:14"],
  ],
  [
    "xUnit's inner exception, under dotnet test",
    `  Failed Acme.CartTests.Adds(n: 1.5) [5 ms]
  Error Message:
   System.Exception : outer
---- System.FormatException : inner
  Stack Trace:
     at Acme.CartTests.Adds(Double n) in /shop/CartTests.cs:line 9
----- Inner Stack Trace -----
   at Acme.Cart.Total() in /shop/Cart.cs:line 6`,
    ["csharp | System.Exception: outer | /shop/Cart.cs:6 | Adds"],
  ],
  [
    "MSTest",
    `  Failed Adds [< 1 ms]
  Error Message:
   Test method Acme.CartTests.Adds threw exception:
System.Exception: no
  Stack Trace:
   at Acme.Cart.Total() in /shop/Cart.cs:line 6`,
    ["csharp | System.Exception: no | /shop/Cart.cs:6 | Adds"],
  ],
  [
    "the testing platform",
    `failed Adds (12ms)
  too low
    at Acme.CartTests.Adds() in /shop/CartTests.cs:9`,
    ["csharp | too low | /shop/CartTests.cs:9 | Adds"],
  ],
  [
    "xUnit's console",
    `Starting
    Acme.CartTests.Adds [FAIL]
      too low
      Stack Trace:
        CartTests.cs(9,0): at Acme.CartTests.Adds()`,
    ["csharp | too low | CartTests.cs:9 | Adds"],
  ],
  [
    "NUnit's console",
    `1) Failed : Acme.CartTests.Adds
  too low
   at Acme.Cart.Total() in /shop/Cart.cs:line 6`,
    ["csharp | too low | /shop/Cart.cs:6 | Adds"],
  ],
  [
    "csc",
    "1>C:\\shop\\Cart.cs(6,19,6,22): error CS1002: ; expected [C:\\shop\\Shop.csproj]",
    ["csharp | CS1002: ; expected | C:/shop/Cart.cs:6"],
  ],
  [
    "the Visual C++ linker",
    `main.obj : error LNK2019: unresolved external symbol tax
shop.exe : fatal error LNK1120: 1 unresolved externals`,
    ["cpp | LNK2019: unresolved external symbol tax"],
  ],
  [
    "PowerShell 7",
    `Exception: /shop/a.ps1:2
Line |
   2 |  throw 'locked'
     |  ~~~~~~~~~~~~~~
     | locked`,
    ["powershell | locked | /shop/a.ps1:2"],
  ],
  ["PowerShell 7's prompt", "Get-Item: Cannot find drive.", ["powershell | Get-Item: Cannot find drive."]],
  [
    "Windows PowerShell",
    `Starting
Get-Item : Cannot find
drive.
At C:\\shop\\a.ps1:2 char:1
+ Get-Item q:
+ ~~~~~~~~~~~
    + CategoryInfo          : ObjectNotFound`,
    ["powershell | Get-Item: Cannot find drive. | C:/shop/a.ps1:2"],
  ],
  [
    "Pester",
    `  [-] adds tax 12ms (10ms|2ms)
   Expected 3, but got 4.
   at $n | Should -Be 3, /shop/Cart.Tests.ps1:5
   at <ScriptBlock>, /shop/Cart.Tests.ps1:5`,
    ["powershell | Expected 3, but got 4. | /shop/Cart.Tests.ps1:5 | adds tax"],
  ],
])("reads %s", (_, text, expected) => {
  expect(summaries(text)).toEqual(expected);
});

test.each([
  [
    "runtimes",
    `System.Exception: no
   at Acme.Cart.Total() in /shop/Cart.cs:line 6`,
    `System.Exception: no
  at Acme.Cart+<Total>d__0.MoveNext () [0x0001a] in /ci/Cart.cs:9`,
  ],
  [
    "builds with and without symbols",
    `System.Exception: no
   at Acme.Cart.Total() in /shop/Cart.cs:line 6`,
    `System.Exception: no
   at Acme.Cart.Total()`,
  ],
  [
    "awaiting and blocking",
    `System.Exception: no
   at Acme.Cart.Total() in /shop/Cart.cs:line 6`,
    `System.AggregateException: One or more errors occurred. ---> System.Exception: no
   at Acme.Cart.Total() in /shop/Cart.cs:line 6
   --- End of inner exception stack trace ---`,
  ],
  [
    "csc and MSBuild",
    "Shop/Cart.cs(6,1): error CS1002: ; expected",
    "/ci/Shop/Cart.cs(9,1): error CS1002: ; expected [/ci/Shop.csproj]",
  ],
])("one signature across %s", (_, one, other) => {
  expect(signatureOf(one)).toBe(signatureOf(other));
});

test.each([
  [
    "method, without symbols",
    `System.Exception: no
   at Acme.Cart.Total()`,
    `System.Exception: no
   at Acme.Cart.Pay()`,
  ],
])("another signature for another %s", (_, one, other) => {
  expect(signatureOf(one)).not.toBe(signatureOf(other));
});
