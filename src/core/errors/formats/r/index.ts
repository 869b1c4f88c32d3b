import { type Format, withDefaults } from "../format.ts";
import { rError, rWarning } from "./error.ts";
import { rInstall } from "./install.ts";
import { lintr } from "./lintr.ts";
import { testthat } from "./testthat.ts";

export const R_FORMATS: readonly Format[] = withDefaults({ language: "r", isPathAsTyped: true }, [
  testthat,
  rError,
  rWarning,
  rInstall,
  lintr,
]);
