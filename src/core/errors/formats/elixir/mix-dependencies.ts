import { findLine } from "../../lines.ts";
import { type Finding, type Format, toFinding } from "../format.ts";

const DEPENDENCY = /^\* (?<name>\w+) \(/;

export const mixDependencies: Format = {
  opening: /^(?:Unchecked dependencies for environment \w+|Dependencies have diverged):$/,
  wording: [],
  read({ lines, at }) {
    const last = findLine(lines, at + 1, (line) => !DEPENDENCY.test(line) && /^\S/.test(line));
    const findings = lines.slice(at + 1, last).flatMap((line, index, list): Finding[] => {
      const name = DEPENDENCY.exec(line)?.groups?.name;
      const message = `${name}: ${list[index + 1]?.trim() ?? ""}`;
      return name ? [toFinding("error", { type: "Mix", message })] : [];
    });
    return { findings, end: lines[last]?.startsWith("** (Mix) Can't continue") ? last + 1 : last };
  },
};
