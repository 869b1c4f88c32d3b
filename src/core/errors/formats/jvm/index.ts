import { type Format, withDefaults } from "../format.ts";
import { gradleFailure, gradleStackTrace, gradleTest } from "./gradle.ts";
import { javac } from "./javac.ts";
import { junit4, junit5 } from "./junit.ts";
import { kotlinc } from "./kotlinc.ts";
import { javaLauncher } from "./launcher.ts";
import { checkstyle, ktlint, mavenCheckstyle } from "./linters.ts";
import { mavenGoal, mavenModel } from "./maven.ts";
import { munit, scalaTest } from "./scala-tests.ts";
import { scalac2, scalac3 } from "./scalac.ts";
import { springBoot } from "./spring-boot.ts";
import { jvmStackTrace, THROWABLE_WORDING } from "./stack-trace.ts";
import { surefire, surefireSummary } from "./surefire.ts";

/** The linters come before the compilers, whose shapes they borrow. */
export const JVM_FORMATS: readonly Format[] = withDefaults({ language: "java", wording: THROWABLE_WORDING }, [
  jvmStackTrace,
  javaLauncher,
  springBoot,
  checkstyle,
  mavenCheckstyle,
  ktlint,
  javac,
  kotlinc,
  ...withDefaults({ language: "scala" }, [scalac2, scalac3]),
  junit4,
  junit5,
  surefire,
  surefireSummary,
  ...withDefaults({ language: "scala" }, [scalaTest, munit]),
  mavenGoal,
  mavenModel,
  gradleFailure,
  gradleStackTrace,
  gradleTest,
]);
