import { type Format, withDefaults } from "../format.ts";
import { swiftCrash, swiftFatalError } from "./crash.ts";
import { swiftPackage } from "./package.ts";
import { swiftTesting } from "./swift-testing.ts";
import { xctest } from "./xctest.ts";

/** The compiler's diagnostics are in gcc's style, and are read with those. */
export const SWIFT_FORMATS: readonly Format[] = withDefaults({ language: "swift", isPathAsTyped: true }, [
  swiftFatalError,
  swiftCrash,
  xctest,
  swiftTesting,
  swiftPackage,
]);
