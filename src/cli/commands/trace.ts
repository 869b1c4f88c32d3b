import { realpath } from "node:fs/promises";
import type { CloserLook } from "../../core/protocol/trace.ts";
import { openRoot } from "../../relay/root.ts";
import { Trigger } from "../../relay/run/trigger.ts";
import { recordFailure } from "../../relay/trace/session.ts";
import { Trace } from "../../relay/trace/trace.ts";
import { formatTrace } from "../trace/format.ts";

interface Options extends CloserLook {
  request?: string;
  timeout: number;
  json?: boolean;
}

/** The user has typed the command, so it needs no grant. It exits with 0 whenever it could answer. */
export async function trace(argv: [string, ...string[]], { request, timeout, json, ...look }: Options): Promise<void> {
  const [root, cwd] = await Promise.all([openRoot(undefined), realpath(".")]);
  const recorded = await recordFailure({
    root,
    command: { argv, cwd, env: {} },
    trigger: request === undefined ? undefined : await Trigger.validate({ url: request }),
    timeoutMs: timeout * 1000,
    signal: new AbortController().signal,
    test: look.test,
    mayRepeat: async () => true,
  });
  const report = (await Trace.from(root, recorded)).answer(look);
  console.log(json ? JSON.stringify(report, null, 2) : formatTrace(report));
}
