import { fstatSync, fsyncSync } from "node:fs";
import { PGlite, type postgresMod } from "@electric-sql/pglite";
import { NodeFS } from "@electric-sql/pglite/nodefs";
import { z } from "zod";
import { CAN_SYNC_FOLDERS } from "../folder/durable.ts";
import { exitToRecover } from "./crash.ts";

// PGlite never syncs, for three reasons: it starts Postgres with -F, its fdatasync is a stub, and its file system
// has no fsync. This file undoes each. It reaches into internals, so the version is pinned and a test counts the syncs.

export const SYNCING_START_PARAMS: string[] = [
  ...PGlite.defaultStartParams.filter((param) => param !== "-F"),
  "-c",
  "wal_sync_method=fsync",
];

const nodeFsInternals = z.object({ stream_ops: z.custom<object>((ops) => typeof ops === "object" && ops !== null) });

type Module = postgresMod.PostgresMod;

export class SyncingFS extends NodeFS {
  override init(pg: PGlite, options: Partial<Module>): ReturnType<NodeFS["init"]> {
    return super.init(pg, { ...options, preRun: [...(options.preRun ?? []), addFsync] });
  }
}

function addFsync(module: Module): void {
  Object.assign(nodeFsInternals.parse(module.NODEFS).stream_ops, { fsync });
}

function fsync({ nfd }: { nfd: number }): number {
  try {
    if (CAN_SYNC_FOLDERS || !fstatSync(nfd).isDirectory()) fsyncSync(nfd);
    return 0;
  } catch (error) {
    // The system may have dropped the unwritten pages, so a retry could succeed without them.
    return exitToRecover("could not sync to disk", error);
  }
}
