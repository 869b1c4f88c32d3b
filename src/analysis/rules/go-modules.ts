import { parentFolder, pathFrom } from "../../core/text/posix-path.ts";
import { explainNearName, mentionNearName } from "./misspelling.ts";
import { LIKELY, type Rule, toExplanation } from "./rule.ts";

const missingPackage: Rule = {
  matches: [
    /no required module provides package (?<path>\w[\w.~/-]*\w)/,
    /package (?<path>\w[\w.~/-]*) is not in (?:std|GOROOT)/,
  ],
  // Where the module's own name ends is not known yet.
  asks: (group) => ({
    paths: group("path")
      .split("/")
      .map((_, start, names) => names.slice(start).join("/")),
  }),
  explain(group, facts) {
    const [path, [manifest]] = [group("path"), facts.manifests("go")];
    if (!manifest?.name) return undefined;
    const fact = path.startsWith(`${manifest.name}/`) ? facts.path(path.slice(manifest.name.length + 1)) : undefined;
    const folder = fact?.misspeltFrom ?? (fact?.namesakes?.length === 1 ? fact.namesakes[0] : undefined);
    const own = folder && `${manifest.name}/${pathFrom(parentFolder(manifest.path), folder)}`;
    const declared = facts.dependencies("go").map(({ name }) => name);
    const near = own ? facts.spelling.comparePaths(path, own) : facts.spelling.findNear(path, declared);
    if (near && (own || near.difference !== "different")) {
      const meant = near.existing;
      const cause = `${facts.place} imports ${path}, but the package is ${own ? "the project's own, at" : "declared as"} ${meant}.`;
      const changes = facts.replaceOnLine(path, meant);
      return explainNearName(near, toExplanation(cause, { text: `Import ${meant}.`, changes, confidence: LIKELY }));
    }
    if (fact || !/^[\w-]+\.\w/.test(path)) return undefined;
    const cause = `${path} is not part of ${manifest.name}, and is not declared in ${manifest.path}.`;
    const text = "Add it, once you have seen that it is the package you mean.";
    const undeclared = toExplanation(cause, { text, command: `go get ${path}`, confidence: LIKELY });
    return mentionNearName(undeclared, near);
  },
};

export const GO_MODULE_RULES = [missingPackage];
