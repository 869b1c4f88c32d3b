import type { MessageRule } from "../../signature/message-rules.ts";

export const PHP_WORDING: readonly MessageRule[] = [
  { name: "caller's place", pattern: /, called in .* on line \d+(?: and defined)?/g, becomes: "" },
  { name: "other place", pattern: / in \S.{0,300}?\.php(?: on line |:)\d+/g, becomes: "" },
  { name: "include path", pattern: / \(include_path=.*/g, becomes: "" },
  { name: "PHP 7's variable", pattern: /^Undefined variable: /g, becomes: "Undefined variable $$" },
  { name: "PHP 7's index", pattern: /^Undefined index: (.*)/g, becomes: 'Undefined array key "$1"' },
  { name: "PHP 7's offset", pattern: /^Undefined offset: /g, becomes: "Undefined array key " },
  { name: "PHP 7's stream", pattern: /failed to open stream/g, becomes: "Failed to open stream" },
  { name: "PHP 8.3's booleans", pattern: /\b(on|of type) (?:true|false)$/g, becomes: "$1 bool" },
  { name: "closure", pattern: /\{closure:[^}]*\}/g, becomes: "{closure}" },
  { name: "Laravel's query", pattern: / \((?:Connection: \w+, |SQL: ).*/g, becomes: "" },
];
