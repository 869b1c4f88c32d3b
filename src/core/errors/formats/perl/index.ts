import { type Format, withDefaults } from "../format.ts";
import { PERL_WORDING, perlDie } from "./die.ts";
import { testMore } from "./test-more.ts";

export const PERL_FORMATS: readonly Format[] = withDefaults(
  { language: "perl", wording: PERL_WORDING, isPathAsTyped: true },
  [testMore, perlDie],
);
