import { type Format, withDefaults } from "../format.ts";
import { elixirDiagnostic } from "./diagnostic.ts";
import { elixirException } from "./exception.ts";
import { exunit } from "./exunit.ts";
import { mixDependencies } from "./mix-dependencies.ts";
import { ELIXIR_WORDING } from "./wording.ts";

export const ELIXIR_FORMATS: readonly Format[] = withDefaults({ language: "elixir", wording: ELIXIR_WORDING }, [
  exunit,
  elixirException,
  elixirDiagnostic,
  mixDependencies,
]);
