import type { Format } from "../format.ts";
import { perlDie } from "./die.ts";
import { testMore } from "./test-more.ts";

export const PERL_FORMATS: readonly Format[] = [testMore, perlDie];
