import { type Format, readOneLine, toReading } from "../format.ts";

export const curl: Format = {
  // The progress meter may share the line.
  opening: /^[\d\s.:kMG-]*curl: \((?<code>\d+)\) (?<message>.+)/,
  wording: [
    {
      name: "reason, which versions word differently",
      pattern: /^(Failed to connect to \S+ port \d+).*/g,
      becomes: "$1",
    },
    { name: "reason phrase", pattern: /(returned error: \d{3}) .*/g, becomes: "$1" },
  ],
  read: ({ at, groups: { code, message = "" } }) => toReading("error", { type: `curl (${code})`, message }, at + 1),
};

export const ssh: Format = {
  opening:
    /^(?<message>ssh: (?:connect to host|Could not resolve hostname) .+|(?:\S+@\S+: )?Permission denied \([\w,-]+\)|Host key verification failed|(?:kex|ssh)_exchange_identification: .+|Permissions \d+ for .+ are too open|Unable to negotiate with .+)/,
  wording: [
    { name: "resolver's words", pattern: /(Could not resolve hostname [^\s:]+):.*/g, becomes: "$1" },
    { name: "Apple's timeout", pattern: /Operation timed out/g, becomes: "Connection timed out" },
    { name: "account, which is not an email address", pattern: /^\S+@(?=\S+: Permission)/g, becomes: "" },
  ],
  read: readOneLine(),
};
