import { type Command, InvalidArgumentError } from "commander";

export const JSON_FLAG = ["--json", "print JSON"] as const;
export const PROJECT_ROOT = ["--root <dir>", "the project's folder (default: the repository that you are in)"] as const;
export const YES_FLAG = ["-y, --yes", "delete without asking"] as const;

const SECONDS_IN: Record<string, number> = { s: 1, m: 60, h: 3_600, d: 86_400 };

export function addCommand(parent: Command, usage: string, description: string): Command {
  return parent.command(usage).description(description);
}

export function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("A port is a whole number from 0 to 65535.");
}

export function parseWholeNumber(text: string): number {
  if (/^[1-9]\d{0,5}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number from 1 to 999999.");
}

export function parseList(text: string): string[] {
  return text.split(",").map((item) => item.trim());
}

/** In seconds, where 0 is never. */
export function parseLifetime(text: string): number {
  if (text === "never") return 0;
  const [, count, unit = ""] = /^([1-9]\d{0,8})([smhd])$/.exec(text) ?? [];
  if (SECONDS_IN[unit]) return Number(count) * SECONDS_IN[unit];
  throw new InvalidArgumentError("Give a number with s, m, h or d, such as 30d, or else never.");
}

/** For a flag that can be given more than once. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
