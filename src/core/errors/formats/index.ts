import { DART_FORMATS } from "./dart/index.ts";
import { DOTNET_FORMATS } from "./dotnet/index.ts";
import { ELIXIR_FORMATS } from "./elixir/index.ts";
import type { Format } from "./format.ts";
import { GO_FORMATS } from "./go/index.ts";
import { JAVASCRIPT_FORMATS } from "./javascript/index.ts";
import { JVM_FORMATS } from "./jvm/index.ts";
import { LUA_FORMATS } from "./lua/index.ts";
import { NATIVE_FORMATS } from "./native/index.ts";
import { PERL_FORMATS } from "./perl/index.ts";
import { PHP_FORMATS } from "./php/index.ts";
import { PYTHON_FORMATS } from "./python/index.ts";
import { R_FORMATS } from "./r/index.ts";
import { RUBY_FORMATS } from "./ruby/index.ts";
import { RUST_FORMATS } from "./rust/index.ts";
import { SQL_FORMATS } from "./sql/index.ts";
import { SWIFT_FORMATS } from "./swift/index.ts";
import { SYSTEM_FORMATS } from "./system/index.ts";
import { WEB_FORMATS } from "./web/index.ts";

/** When two formats match the same line the earlier is tried first, so the most general come last. */
export const FORMATS: readonly Format[] = [
  ...JVM_FORMATS,
  ...DOTNET_FORMATS,
  ...DART_FORMATS,
  ...RUBY_FORMATS,
  ...PHP_FORMATS,
  ...PERL_FORMATS,
  ...LUA_FORMATS,
  ...ELIXIR_FORMATS,
  ...R_FORMATS,
  ...GO_FORMATS,
  ...RUST_FORMATS,
  ...SWIFT_FORMATS,
  ...WEB_FORMATS,
  ...PYTHON_FORMATS,
  ...JAVASCRIPT_FORMATS,
  ...SQL_FORMATS,
  ...NATIVE_FORMATS,
  ...SYSTEM_FORMATS,
];
