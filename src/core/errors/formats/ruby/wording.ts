import type { MessageRule } from "../../signature/message-rules.ts";

/** Older messages are brought to the words of Ruby 3.4, which no longer show the receiver's contents. */
export const RUBY_WORDING: readonly MessageRule[] = [
  { name: "opening quote", pattern: /`/g, becomes: "'" },
  { name: "singleton receiver", pattern: /' for (nil|true|false|main):\w+$/g, becomes: "' for $1" },
  { name: "class receiver", pattern: /' for ([\w:]+):Class$/g, becomes: "' for class $1" },
  { name: "module receiver", pattern: /' for ([\w:]+):Module$/g, becomes: "' for module $1" },
  { name: "object receiver", pattern: /' for #<(\w+(?:::\w+)*).*/g, becomes: "' for an instance of $1" },
  {
    name: "value receiver",
    pattern: /^([^']*'[^']*' for )[^a-z].*(?<!:):(\w+(?:::\w+)*)$/g,
    becomes: "$1an instance of $2",
  },
  { name: "inspected object", pattern: /#<(\w+(?:::\w+)*)(?::0x| id: )[^>]*>?/g, becomes: "#<$1>" },
  { name: "symbol key", pattern: /:(\w+) ?=> ?/g, becomes: "$1: " },
  { name: "other key", pattern: / ?=> ?/g, becomes: " => " },
  { name: "refused value", pattern: /(invalid value for \w+\(\)|can't modify frozen [\w:]+): .*/g, becomes: "$1" },
  { name: "C function", pattern: / @ \w+ - /g, becomes: " - " },
  { name: "parser's advice", pattern: /^(?:syntax error, )?(unexpected .[^,;]*?)(?: literal)?[,;] .*/g, becomes: "$1" },
  {
    name: "gem sources",
    pattern: /^(Could not find (?:gem '[^']+'|\S+)).* in (?:any of|locally|rubygems|cached).*/g,
    becomes: "$1",
  },
];
