import type { Format } from "../format.ts";
import { withDefaults } from "../reading.ts";
import { artisan, pest } from "./collision.ts";
import { composerProblem } from "./composer.ts";
import { phpEngine } from "./engine.ts";
import { monolog } from "./monolog.ts";
import { phpstan } from "./phpstan.ts";
import { phpunit, phpunitNotFailures, phpunitTestdox } from "./phpunit.ts";
import { symfonyConsole } from "./symfony-console.ts";
import { PHP_WORDING } from "./wording.ts";

export const PHP_FORMATS: readonly Format[] = withDefaults({ language: "php", wording: PHP_WORDING }, [
  monolog,
  phpEngine,
  phpunit,
  phpunitNotFailures,
  phpunitTestdox,
  pest,
  artisan,
  symfonyConsole,
  phpstan,
  composerProblem,
]);
