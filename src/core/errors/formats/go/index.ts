import { type Format, withDefaults } from "../format.ts";
import { goCommand } from "./command.ts";
import { goCompiler } from "./compiler.ts";
import { goPanic } from "./panic.ts";
import { goRace } from "./race.ts";
import { goTest } from "./test.ts";

export const GO_FORMATS: readonly Format[] = withDefaults({ language: "go", isPathAsTyped: true }, [
  goCommand,
  goCompiler,
  goPanic,
  goRace,
  goTest,
]);
