import { formatCount } from "../../core/text/counted.ts";
import { removeMarkers } from "../../relay/instruments/markers.ts";
import { openRoot } from "../../relay/root.ts";
import { type Format, oneLine, print } from "../terminal.ts";

export async function cleanup(options: Format & { root?: string }): Promise<void> {
  const removal = await removeMarkers(await openRoot(options.root || undefined));
  const { removed, files, left, staged } = removal;
  const lines = [
    files.length > 0 && `Removed ${formatCount(removed, "marker")} from ${files.join(", ")}.`,
    ...left.map(({ file, line, reason }) => `${file}${line ? `:${line}` : ""}: ${reason}`),
    left.length === 0 && "No marker is left in the working tree.",
    staged.length > 0 && `What is staged still has markers. Run git add again on ${staged.join(", ")}.`,
  ];
  print(options, removal, lines.flatMap((line) => (line ? oneLine(line) : [])).join("\n"));
  if (left.length > 0) process.exitCode = 1;
}
