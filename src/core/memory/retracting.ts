import { shellWord } from "../text/shell.ts";

/** How the user takes back a fix that has just been stored. With no `fix`, theirs only confirmed a teammate's. */
export function describeRetracting({ signature, fix }: { signature: string; fix?: number | undefined }): string {
  if (fix === undefined) return "A teammate had stored the same fix, and it stays theirs.";
  return `To take it back: dejabug memory retract ${shellWord(signature)} --fix ${fix}`;
}
