import type { Format } from "../format.ts";
import { withPathsAsTyped } from "../reading.ts";
import { swiftCrash, swiftFatalError } from "./crash.ts";
import { swiftPackage } from "./package.ts";
import { swiftTesting } from "./swift-testing.ts";
import { xctest } from "./xctest.ts";

/** The compiler's diagnostics are in gcc's style, and are read with those. */
export const SWIFT_FORMATS: readonly Format[] = [swiftFatalError, swiftCrash, xctest, swiftTesting, swiftPackage].map(
  withPathsAsTyped,
);
