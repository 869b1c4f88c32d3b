import { type Format, withDefaults } from "../format.ts";
import { cAssertion, libcAbort, terminate } from "./abort.ts";
import { catch2 } from "./catch2.ts";
import { cmake } from "./cmake.ts";
import { ctestSummary } from "./ctest.ts";
import { debuggerStop } from "./debugger.ts";
import { compilerDriver, diagnostic } from "./diagnostic.ts";
import { googleTest } from "./google-test.ts";
import { linker } from "./linker.ts";
import { make, makefile, ninja } from "./make.ts";
import { sanitizer, undefinedBehaviour } from "./sanitizer.ts";
import { valgrind } from "./valgrind.ts";

export const NATIVE_FORMATS: readonly Format[] = withDefaults({ isPathAsTyped: true }, [
  cmake,
  cAssertion,
  libcAbort,
  terminate,
  sanitizer,
  undefinedBehaviour,
  valgrind,
  debuggerStop,
  googleTest,
  catch2,
  ctestSummary,
  make,
  makefile,
  ninja,
  linker,
  compilerDriver,
  diagnostic,
]);
