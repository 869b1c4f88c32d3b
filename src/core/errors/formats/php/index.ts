import { type Format, withDefaults } from "../format.ts";
import { artisan, pest } from "./collision.ts";
import { composerProblem } from "./composer.ts";
import { PHP_WORDING, phpEngine } from "./engine.ts";
import { monolog } from "./monolog.ts";
import { phpstan } from "./phpstan.ts";
import { phpunit, phpunitNotFailures, phpunitTestdox } from "./phpunit.ts";
import { symfonyConsole } from "./symfony-console.ts";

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
