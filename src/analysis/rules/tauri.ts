import { formatPlaces, replaceAt } from "./facts.ts";
import { LIKELY, POSSIBLE, type Rule, toExplanation } from "./rule.ts";

const REBUILD =
  "Then restart the Rust side: Tauri compiles these settings in, and a reload of the page does not pick them up.";

const missingPermission: Rule = {
  matches: [/(?<command>[\w.|:-]+) not allowed\. Permissions associated with this command: (?<permissions>[\w:, -]+)/],
  asks: () => ({ literals: ["permissions"] }),
  explain(group, facts) {
    const [command, permissions] = [group("command"), group("permissions")];
    const offered = permissions.split(",").map((name) => name.trim());
    const own = `allow-${command.replace(/.*[.|]/, "").replaceAll("_", "-")}`;
    const permission = offered.find((name) => name.endsWith(`:${own}`)) ?? offered[0];
    const list = facts
      .mentions("permissions")
      .find(({ file, text }) => /capabilities\/.*\.json$/.test(file) && /"permissions": \[(?!\])/.test(text));
    const gap = list?.text.trimEnd().endsWith("[") ? `\n${list.text.match(/^\s*/)?.[0].repeat(2)}` : "";
    return toExplanation(`No capability of this window grants ${command}, and Tauri denies whatever is not granted.`, {
      text: `Add ${permission}, the narrowest that allows it, to ${list?.file ?? "a file in src-tauri/capabilities"}. ${REBUILD}`,
      changes: list && [replaceAt(list, '"permissions": [', `"permissions": [${gap}"${permission}",${gap ? "" : " "}`)],
      confidence: LIKELY,
    });
  },
};

const assetScope: Rule = {
  matches: [
    /asset protocol not configured to allow the path/,
    /(?:asset:\/\/localhost|asset\.localhost)\/\S*.*(?:403|ERR_|unsupported URL)/,
  ],
  asks: () => ({ literals: ["assetProtocol"] }),
  explain(_, facts) {
    const set = facts.mentions("assetProtocol");
    const cause =
      set.length > 0
        ? `The asset protocol is configured at ${formatPlaces(set)}, but its scope does not cover this file.`
        : "Tauri serves a file through asset: only when app.security.assetProtocol is enabled and its scope covers that file.";
    return toExplanation(
      cause,
      {
        text: `In tauri.conf.json, set assetProtocol to { "enable": true, "scope": […] } with the narrowest pattern that holds the file, such as "$APPDATA/**". ${REBUILD}`,
        confidence: LIKELY,
      },
      { text: "If there is a CSP, allow asset: and http://asset.localhost in it.", confidence: POSSIBLE },
    );
  },
};

const fileScope: Rule = {
  matches: [/forbidden path: |path not allowed on the configured scope/],
  explain: () =>
    toExplanation("The command is permitted, but this path is outside the scope that its capability gives it.", {
      text: `Add the path to that permission's "allow" list in src-tauri/capabilities. ${REBUILD}`,
      confidence: LIKELY,
    }),
};

const unmanagedState: Rule = {
  matches: [/state not managed for field|state\(\) called before manage\(\)/],
  explain: () =>
    toExplanation("No value of exactly this type was given to manage(). A Mutex or an Arc around it is another type.", {
      text: "Pass the builder's manage() the very type that the command takes in State<…>.",
      confidence: LIKELY,
    }),
};

export const TAURI_RULES = [missingPermission, assetScope, fileScope, unmanagedState];
