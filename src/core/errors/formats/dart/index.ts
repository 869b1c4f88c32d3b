import { type Format, withDefaults } from "../format.ts";
import { ANALYZER_FORMATS } from "./analyzer.ts";
import { dartCompiler } from "./compiler.ts";
import { dartTest } from "./dart-test.ts";
import { flutterBox } from "./flutter.ts";
import { pub } from "./pub.ts";
import { dartVm } from "./vm.ts";

export const DART_FORMATS: readonly Format[] = withDefaults({ language: "dart" }, [
  dartVm,
  dartTest,
  flutterBox,
  dartCompiler,
  ...ANALYZER_FORMATS,
  pub,
]);
