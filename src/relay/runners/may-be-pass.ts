// This module imports nothing, since the hook loads it after every command that succeeds.

// biome-ignore lint/suspicious/noControlCharactersInRegex: colours can stand anywhere in a runner's line
const COLOUR = /\x1b\[[\d;]{0,20}m/g;
const PASS =
  /[✓✔√] |\d (?:passed|passing)\b|\bPASS(?:ED)?\b|^ {0,40}ok\s|^OK\b|^[#ℹ] pass +[1-9]|\.\.\. ok\b|\.py \.+ +\[/m;

/** Whether the output has something like a test runner's pass line or passing summary. `showsPassed` decides. */
export function mayBeTestPass(output: string): boolean {
  return PASS.test(output.replace(COLOUR, ""));
}
