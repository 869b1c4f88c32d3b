import { tmpdir } from "node:os";
import satisfies from "semver/functions/satisfies.js";
import { engines } from "../../../package.json";
import { git } from "../../relay/git/run.ts";
import { asFault, type Finding, fault, ok } from "./finding.ts";

export function checkNode(version: string = process.versions.node): Finding[] {
  if (satisfies(version, engines.node, { includePrerelease: true })) return [ok("Node", version)];
  return [fault("Node", `${version} is too old.`, `Install Node ${engines.node}, and run setup again with it.`)];
}

export function checkGit(): Promise<Finding[]> {
  return git(tmpdir(), ["--version"]).then(
    ({ stdout }) => [ok("git", stdout.replace("git version", "").trim())],
    asFault("git", "Install a current git, and put it on PATH."),
  );
}
