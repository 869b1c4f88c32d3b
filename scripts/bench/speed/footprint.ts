import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { IS_TINY, median, type Row, timed } from "../figures.ts";
import { residentMb, startWorkerd } from "./processes.ts";

const STARTS = IS_TINY ? 1 : 5;

export interface Bundle {
  name: string;
  root: string;
  file: string;
  /** The workerd that has just been timed. */
  pid: number;
}

export async function footprintOf({ name, root, file, pid }: Bundle, scratch: string): Promise<Row> {
  const [bundle, loadedMb] = [readFileSync(join(root, file)), residentMb(pid)];
  const starts: { ms: number; mb: number }[] = [];
  for (let start = 0; start < STARTS; start++) {
    const { ms, result: server } = await timed(() => startWorkerd(root, join(scratch, "cold")));
    starts.push({ ms, mb: residentMb(server.pid) });
    await server.stop();
  }
  return {
    Worker: name,
    "Bundle, KB": Math.round(bundle.length / 1024),
    "Gzipped, KB": Math.round(gzipSync(bundle).length / 1024),
    "Cold start, ms": Math.round(median(starts.map(({ ms }) => ms))),
    "Resident at start, MB": Math.round(median(starts.map(({ mb }) => mb))),
    "After the run, MB": Math.round(loadedMb),
  };
}
