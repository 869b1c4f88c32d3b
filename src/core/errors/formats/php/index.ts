import { type Format, withDefaults } from "../format.ts";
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
