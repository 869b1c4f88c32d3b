import type { Format } from "../format.ts";
import { withPathsAsTyped } from "../reading.ts";
import { perlDie } from "./die.ts";
import { testMore } from "./test-more.ts";

export const PERL_FORMATS: readonly Format[] = [testMore, perlDie].map(withPathsAsTyped);
