const FIRST_MS = 250;
const LONGEST_MS = 15_000;

/** Doubles with each failure. Half is random, so that relays cut off together do not all return together. */
export function backoffMs(failures: number, random: number = Math.random()): number {
  const ceiling = Math.min(FIRST_MS * 2 ** failures, LONGEST_MS);
  return (ceiling * (1 + random)) / 2;
}
