import { type Format, type Wording, withDefaults } from "../format.ts";
import { elixirDiagnostic } from "./diagnostic.ts";
import { elixirException } from "./exception.ts";
import { exunit } from "./exunit.ts";
import { mixDependencies } from "./mix-dependencies.ts";

const ELIXIR_WORDING: Wording = [
  { name: "searched term", pattern: /( not found in): (?!nil).*/g, becomes: "$1" },
  {
    name: "protocol's value",
    pattern: /( not implemented for )(?:.* of type |type )?([A-Z]\w*(?:\.[A-Z]\w*)*).*/g,
    becomes: "$1$2",
  },
  // Atoms and the names of structs say what went wrong. Maps and strings are that run's data.
  { name: "unmatched map", pattern: /^(no (?:match|\w+ clause)[^:]*: [^%]*%[\w.]*)\{.*/g, becomes: "$1{}" },
  { name: "unmatched string", pattern: /^(no (?:match|\w+ clause)[^:]*:) ".*/g, becomes: "$1 <value>" },
  { name: "call's arguments", pattern: /(exited in: [\w.]+\([^,]*), .*?\)(?= \*\*|$)/g, becomes: "$1)" },
  { name: "operands", pattern: /(bad argument in arithmetic expression):.*/g, becomes: "$1" },
  {
    name: "advice",
    pattern: /\.? (?:Make sure the|If you are using the dot|\(expected [\w.]+ to define).*/g,
    becomes: "",
  },
  {
    name: "opening delimiter",
    pattern: /\. The "\S+" at line \d+ is missing .*| \(for \S+ starting at line \d+\)/g,
    becomes: "",
  },
  { name: "variable, before 1.15", pattern: /^undefined function (\w+)\/0$/g, becomes: 'undefined variable "$1"' },
];

export const ELIXIR_FORMATS: readonly Format[] = withDefaults({ language: "elixir", wording: ELIXIR_WORDING }, [
  exunit,
  elixirException,
  elixirDiagnostic,
  mixDependencies,
]);
