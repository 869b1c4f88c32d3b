import { type Format, withDefaults } from "../format.ts";
import { ANALYZER_FORMATS } from "./analyzer.ts";
import { dartCompiler } from "./compiler.ts";
import { dartTest } from "./dart-test.ts";
import { flutterBox } from "./flutter.ts";
import { pub } from "./pub.ts";
import { DART_WORDING, dartVm } from "./vm.ts";

export const DART_FORMATS: readonly Format[] = withDefaults({ language: "dart", wording: DART_WORDING }, [
  dartVm,
  dartTest,
  flutterBox,
  dartCompiler,
  ...ANALYZER_FORMATS,
  pub,
]);
