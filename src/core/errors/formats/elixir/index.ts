import type { Format } from "../format.ts";
import { elixirDiagnostic } from "./diagnostic.ts";
import { elixirException } from "./exception.ts";
import { exunit } from "./exunit.ts";
import { mixDependencies } from "./mix-dependencies.ts";

export const ELIXIR_FORMATS: readonly Format[] = [exunit, elixirException, elixirDiagnostic, mixDependencies];
