import { type Format, type Traits, withDefaults } from "../format.ts";
import { bundlerComplaints, gemfileError } from "./bundler.ts";
import { RUBY_WORDING } from "./exception.ts";
import { rubyLogged } from "./logged.ts";
import { minitest } from "./minitest.ts";
import { rake } from "./rake.ts";
import { rspec, rspecLoadError } from "./rspec.ts";
import { rubocop } from "./rubocop.ts";
import { rubySyntaxError } from "./syntax-error.ts";
import { rubyUncaught } from "./uncaught.ts";
import { rubyWarning } from "./warning.ts";

const TRAITS: Traits = { language: "ruby", wording: RUBY_WORDING, isPathAsTyped: true };

export const RUBY_FORMATS: readonly Format[] = withDefaults(TRAITS, [
  rspec,
  rspecLoadError,
  minitest,
  rake,
  rubocop,
  gemfileError,
  ...bundlerComplaints,
  rubySyntaxError,
  rubyUncaught,
  rubyLogged,
  rubyWarning,
]);
