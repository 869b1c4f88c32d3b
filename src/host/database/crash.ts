import type { PGlite } from "@electric-sql/pglite";
import { z } from "zod";
import { getErrorMessage } from "../../core/failure.ts";

/** How PGlite's build of Postgres unwinds from an ordinary SQL error. */
const sqlErrorUnwind = z.object({ status: z.literal(100) });

/**
 * PGlite swallows whatever else its main loop throws, such as a stack overflow or the exit after a FATAL error. It then
 * runs on with corrupt state, and reports writes that it never made as successes.
 */
export function exitOnCrash({ Module }: PGlite): void {
  const step = Module._PostgresMainLoopOnce;
  Module._PostgresMainLoopOnce = () => {
    try {
      step();
    } catch (error) {
      if (!sqlErrorUnwind.safeParse(error).success) exitToRecover("crashed", error);
      throw error;
    }
  };
}

/** The launcher starts the process again, and Postgres then recovers from its log. */
export function exitToRecover(what: string, error: unknown): never {
  console.error(`The embedded database ${what}: ${getErrorMessage(error)}`);
  process.exit(1);
}
