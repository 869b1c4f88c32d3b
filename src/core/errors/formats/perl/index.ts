import { type Format, withDefaults } from "../format.ts";
import { perlDie } from "./die.ts";
import { PERL_WORDING } from "./place.ts";
import { testMore } from "./test-more.ts";

export const PERL_FORMATS: readonly Format[] = withDefaults(
  { language: "perl", wording: PERL_WORDING, isPathAsTyped: true },
  [testMore, perlDie],
);
