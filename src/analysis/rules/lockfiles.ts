import valid from "semver/functions/valid.js";
import gtr from "semver/ranges/gtr.js";
import validRange from "semver/ranges/valid.js";
import { findNodeManager } from "./installing.ts";
import { CERTAIN, LAST_RESORT, LIKELY, POSSIBLE, type Rule, toExplanation } from "./rule.ts";

const PACKAGE = String.raw`(?:@[\w.-]+\/)?\w[\w.-]*`;

const staleLockfile: Rule = {
  matches: [
    /package-lock\.json.* are in sync|ERR_PNPM_OUTDATED_LOCKFILE|lockfile needs to be updated|lockfile would have been modified|lockfile had changes, but lockfile is frozen/,
  ],
  explain(_, facts) {
    const names = facts.request.text.matchAll(new RegExp(`(?:Missing: |Invalid: lock file's )(${PACKAGE})@`, "g"));
    const changed = [...new Set([...names].map(([, name]) => name))].slice(0, 5).join(", ");
    const { headline } = facts.request;
    const manager = /PNPM/.test(headline) ? "pnpm" : /npm ci/.test(headline) ? "npm" : findNodeManager(facts);
    const cause = `package.json was changed${changed && ` (${changed})`} without updating the lockfile, and this kind of install never updates it.`;
    return toExplanation(cause, {
      text: "Update the lockfile, and commit it with package.json. Do not delete it.",
      command: `${manager} install`,
      confidence: CERTAIN,
    });
  },
};

const noLockfile: Rule = {
  matches: [/`npm ci` command can only install with an existing package-lock\.json/],
  explain(_, facts) {
    if (!facts.evidence.environment) return undefined;
    const manager = findNodeManager(facts);
    return manager === "npm"
      ? toExplanation("No package-lock.json has been made or committed, and npm ci installs only from one.", {
          text: "Make one, and commit it.",
          command: "npm install",
          confidence: LIKELY,
        })
      : toExplanation(`The project's lockfile is ${manager}'s, which npm ci cannot read.`, {
          text: `Install with ${manager}.`,
          command: `${manager} install --frozen-lockfile`,
          confidence: CERTAIN,
        });
  },
};

const otherStaleLockfile: Rule = {
  matches: [
    /(?<cargo>Cargo\.lock).*--(?:locked|frozen)/,
    /(?<uv>uv\.lock)` needs to be updated/,
    /changed significantly since (?<poetry>poetry\.lock)/,
    /missing (?<go>go\.sum) entry|updates to (?<mod>go\.mod) needed/,
  ],
  explain(group) {
    const commands = {
      cargo: "cargo update --workspace",
      uv: "uv lock",
      poetry: "poetry lock",
      go: "go mod tidy",
      mod: "go mod tidy",
    };
    const [tool = "", command] = Object.entries(commands).find(([name]) => group(name)) ?? [];
    const cause = `The dependencies were changed without updating ${group(tool)}, and this command may not update it.`;
    return toExplanation(cause, { text: "Update it, and commit it.", command, confidence: CERTAIN });
  },
};

const peerConflict: Rule = {
  matches: [
    new RegExp(
      String.raw`ERESOLVE[\s\S]*?peer(?:Optional)? (?<peer>${PACKAGE})@"(?<range>[^"]{1,80})" from (?<plugin>${PACKAGE})@(?<version>[\w.+-]+)`,
    ),
  ],
  explain(group, facts) {
    const [peer, range, plugin] = [group("peer"), group("range"), group("plugin")];
    const found = [...facts.request.text.matchAll(/Found: (\S+)@(\S+)/g)].find(([, name]) => name === peer)?.[2];
    const declared = facts.dependencies("npm").find(({ name }) => name === peer);
    const entry = (version: string): string => `"${peer}": "${version}"`;
    const isEditable = declared && validRange(declared.declared) && validRange(range);
    const wanted = range.split("||").at(-1)?.trim() ?? range;
    // Going back a major version to suit a plugin is rarely what anyone wants.
    const isPluginBehind = Boolean(found && valid(found) && validRange(range) && gtr(found, range));
    const has = `${found ?? declared?.declared ?? "another version"}${declared ? ` (${declared.manifest})` : ""}`;
    return toExplanation(
      `${plugin}@${group("version")} needs ${peer} ${range} as a peer, but the project has ${has}.`,
      {
        text: `${isPluginBehind ? "Downgrade" : "Upgrade"} ${peer} to a version that satisfies ${range}, if the rest of the project allows it.`,
        changes: isEditable
          ? [{ file: declared.manifest, old_string: entry(declared.declared), new_string: entry(wanted) }]
          : undefined,
        confidence: isPluginBehind ? POSSIBLE : LIKELY,
      },
      {
        text: `${isPluginBehind ? "Upgrade" : "Downgrade"} ${plugin} to a version that accepts this ${peer}.`,
        command: `npm view ${plugin}@latest peerDependencies`,
        confidence: isPluginBehind ? LIKELY : POSSIBLE,
      },
      {
        text: "--legacy-peer-deps installs them regardless, and leaves the mismatch to show at run time.",
        confidence: LAST_RESORT,
      },
    );
  },
};

export const LOCKFILE_RULES = [staleLockfile, noLockfile, otherStaleLockfile, peerConflict];
