import { type Format, withDefaults } from "../format.ts";
import { cargo } from "./cargo.ts";
import { PANIC_WORDING, rustPanic } from "./panic.ts";
import { returnedError } from "./returned-error.ts";
import { rustc, rustcShort } from "./rustc.ts";
import { cargoTest, nextest } from "./test.ts";

export const RUST_FORMATS: readonly Format[] = withDefaults({ language: "rust", wording: PANIC_WORDING }, [
  rustc,
  rustcShort,
  cargo,
  rustPanic,
  returnedError,
  cargoTest,
  nextest,
]);
