import { expect, test } from "vitest";
import { signatureOf } from "../../../../scripts/eval/score.ts";
import { summaries } from "./summaries.ts";

test.each([
  [
    "a logged chain, past a suppressed one",
    `ERROR [web] failed: org.springframework.dao.DataAccessException: no query
	at org.springframework.jdbc.Template.run(Template.java:9) ~[spring-jdbc-6.1.jar:6.1]
	at com.acme.Api.get(Api.java:4) ~[classes/:na]
	Suppressed: java.io.IOException: close
		at com.acme.Pool.close(Pool.java:2)
	Caused by: java.io.EOFException
		... 2 more
Caused by: java.sql.SQLException: no table
  Position: 15
	at com.acme.Repo$$SpringCGLIB$$0.find(<generated>)
	at app//com.acme.Repo.lambda$find$0(Repo.java:12)
	... 2 common frames omitted`,
    ["java | org.springframework.dao.DataAccessException: no query | Repo.java:12"],
  ],
  [
    "an Android crash",
    `FATAL EXCEPTION: main
Process: com.acme.shop, PID: 4121
kotlin.KotlinNullPointerException
	at com.acme.shop.Home$onCreate$1.invoke(Home.kt:21)
	at android.view.View.performClick(View.java:7448)`,
    ["kotlin | kotlin.KotlinNullPointerException | Home.kt:21"],
  ],
  [
    "the launcher",
    `Error: Could not find or load main class App
Caused by: java.lang.ClassNotFoundException: App`,
    ["java | Could not find or load main class App"],
  ],
  [
    "Spring Boot's report",
    `APPLICATION FAILED TO START
***********

Description:

Port 8080 was already in use.

Action:

Stop it.`,
    ["java | APPLICATION FAILED TO START: Port 8080 was already in use."],
  ],
  [
    "javac, errors first",
    `A.java:2: warning: [removal] stop() is going
  t.stop();
   ^
A.java:3: error: ';' expected
  int n
       ^
1 error`,
    ["java | ';' expected | A.java:3", "java | [removal] stop() is going | A.java:2"],
  ],
  [
    "Kotlin under Gradle",
    `e: file:///C:/shop/Cart.kt:3:8 Unresolved reference 'io'.

* What went wrong:
Execution failed for task ':compileKotlin'.
> Compilation error. See log for more details`,
    ["kotlin | Unresolved reference 'io'. | C:/shop/Cart.kt:3"],
  ],
  [
    "Scala 2 under sbt",
    `[error] /shop/Cart.scala:4:5: not found: value tax
[error]     tax + 1
[error]     ^
[error] (Compile / compileIncremental) Compilation failed`,
    ["scala | not found: value tax | /shop/Cart.scala:4"],
  ],
  [
    "Scala 3",
    `-- [E006] Not Found Error: Cart.scala:4:2 ------
4 |  tax + 1
  |  ^^^
  |  Not found: tax
  |
  | longer explanation available`,
    ["scala | E006: Not found: tax | Cart.scala:4"],
  ],
  [
    "Checkstyle",
    "[ant:checkstyle] [ERROR] /shop/A.java:6:5: Missing a comment. [JavadocMethod]",
    ["java | JavadocMethod: Missing a comment. | /shop/A.java:6"],
  ],
  [
    "Checkstyle under Maven",
    "[ERROR] src/A.java:[6,5] (blocks) NeedBraces: Use braces.",
    ["java | NeedBraces: Use braces. | src/A.java:6"],
  ],
  [
    "ktlint",
    "src/A.kt:1:1: Wildcard import (cannot be auto-corrected) (standard:no-wildcard-imports)",
    ["kotlin | no-wildcard-imports: Wildcard import | src/A.kt:1"],
  ],
  [
    "JUnit 4",
    `1) adds(com.acme.CartTest)
java.lang.AssertionError: no
	at com.acme.Cart.total(Cart.java:6)`,
    ["java | java.lang.AssertionError: no | Cart.java:6 | CartTest.adds"],
  ],
  [
    "JUnit 5",
    `    MethodSource [className = 'com.acme.CartTest', methodName = 'adds', methodParameterTypes = '']
    => java.lang.AssertionError: no
       com.acme.CartTest.adds(CartTest.java:5)
       [...]`,
    ["java | java.lang.AssertionError: no | CartTest.java:5 | CartTest.adds"],
  ],
  [
    "Surefire 3, once",
    `[ERROR] com.acme.CartTest.adds(int)[1] -- Time elapsed: 0.01 s <<< ERROR!
java.lang.Error: no
	at com.acme.Cart.total(Cart.java:6)

[ERROR] Errors:
[ERROR]   CartTest.adds:5 » no`,
    ["java | java.lang.Error: no | Cart.java:6 | CartTest.adds"],
  ],
  [
    "Surefire's summary alone",
    `[ERROR] Failures:
[ERROR]   CartTest.adds:5 too low
[ERROR]   CartTest.pays:9 too high`,
    ["java | too low | CartTest.java:5 | CartTest.adds", "java | too high | CartTest.java:9 | CartTest.pays"],
  ],
  [
    "ScalaTest",
    `[info] - should add *** FAILED ***
[info]   3 did not equal 4 (CartSpec.scala:10)
[info] - should pay`,
    ["scala | 3 did not equal 4 | CartSpec.scala:10 | should add"],
  ],
  [
    "munit",
    `==> X com.acme.CartSuite.adds tax  0.01s munit.ComparisonFailException: /shop/CartSuite.scala:5
5:    assertEquals(3, 4)
values are not the same
    at munit.Assertions.failComparison(Assertions.scala:274)`,
    ["scala | munit.ComparisonFailException: values are not the same | /shop/CartSuite.scala:5 | CartSuite.adds tax"],
  ],
  [
    "a Maven goal",
    "[ERROR] Failed to execute goal org.apache.maven.plugins:maven-compiler-plugin:3.11.0:compile (default-compile) on project shop: invalid target release: 21 -> [Help 1]",
    ["java | maven-compiler-plugin: invalid target release: 21"],
  ],
  [
    "a broken POM",
    "[ERROR] 'dependencies.dependency.version' for a:b:jar is missing. @ line 9, column 17",
    ["java | 'dependencies.dependency.version' for a:b:jar is missing. | pom.xml:9"],
  ],
  [
    "a Gradle script, once",
    `* Where:
Build file '/shop/build.gradle' line: 3

* What went wrong:
A problem occurred evaluating root project 'shop'.
> No such property: port

* Exception is:
org.gradle.api.GradleException: A problem
	at com.acme.Cart.total(Cart.java:6)`,
    ["java | No such property: port | /shop/build.gradle:3"],
  ],
  [
    "a Gradle test",
    `CartTest > adds(int) > [1] 5 FAILED
    java.lang.AssertionError at CartTest.java:5`,
    ["java | java.lang.AssertionError | CartTest.java:5 | CartTest.adds"],
  ],
])("reads %s", (_, text, expected) => {
  expect(summaries(text)).toEqual(expected);
});

test.each([
  [
    "javac and Maven",
    "src/a/A.java:3: error: String cannot be converted to int",
    "[ERROR] /shop/src/a/A.java:[7,9] java.lang.String cannot be converted to int",
  ],
  [
    "Kotlin 1 and 2",
    "e: /shop/A.kt: (3, 5): Type mismatch: inferred type is String but Int was expected",
    "A.kt:4:5: error: initializer type mismatch: expected 'kotlin.Int', actual 'kotlin.String'.",
  ],
  [
    "Logback and the JVM",
    `java.lang.Error: null
	at com.acme.Cart.total(Cart.java:6)`,
    `Exception in thread "main" java.lang.Error
	at com.acme.Cart.total(Cart.java:6)`,
  ],
  [
    "Maven versions",
    "[ERROR] Failed to execute goal on project a: Could not resolve dependencies for project x:a:jar:1: Could not find artifact x:b:jar:2.1 in central",
    `[ERROR] Failed to execute goal on project a: Could not resolve dependencies for project x:a:jar:2
[ERROR] dependency: x:b:jar:2.1 (compile)`,
  ],
])("one signature across %s", (_, one, other) => {
  expect(signatureOf(one)).toBe(signatureOf(other));
});

test.each([
  [
    "status",
    `java.lang.AssertionError: expected:<200> but was:<404>
	at com.acme.Cart.total(Cart.java:6)`,
    `java.lang.AssertionError: expected:<200> but was:<500>
	at com.acme.Cart.total(Cart.java:6)`,
  ],
  [
    "missing version",
    `* What went wrong:
Could not find com.acme:tax:2.1.`,
    `* What went wrong:
Could not find com.acme:tax:2.2.`,
  ],
])("another signature for another %s", (_, one, other) => {
  expect(signatureOf(one)).not.toBe(signatureOf(other));
});
