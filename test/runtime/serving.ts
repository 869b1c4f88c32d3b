import { join } from "node:path";
import { expect, vi } from "vitest";
import { isOperation, SCHEMAS } from "../../src/core/protocol/operations.ts";
import { relayUnderTest } from "../support/fake-gateway.ts";
import { scratch } from "../support/projects.ts";

export const eventually = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 40_000, interval: 100 });

/** The built `dejabug serve`, facing a gateway that checks only that each answer fits the protocol. */
export async function serving(root: string, command: string[], { flags = [] as string[], env = {} } = {}) {
  // Vite stops when its input ends, unless it is in CI.
  const settings = { CI: "true", DEJABUG_CONFIG_PATH: join(scratch(), "config.json"), ...env };
  const { relay, hello, ask } = await relayUnderTest(root, settings, [...flags, "--", ...command], "serve");
  async function call(operation: string, input = {}) {
    const result = await ask(operation, input);
    expect(result).toMatchObject({ ok: true });
    if (isOperation(operation)) SCHEMAS[operation].output.parse(result.value);
    return result.value;
  }
  const status = () => call("capture_status");
  return {
    relay,
    hello,
    ask,
    call,
    status,
    drain: (wanted = {}) => call("read_capture", { reader: "agent", limit: 500, chars: 100_000, ...wanted }),
    /** Waits for these errors and no others, each as `kind file:line`. */
    errors: (...places: string[]) =>
      eventually(async () => {
        const { errors } = await status();
        expect(errors.map(({ kind, file, line }) => `${kind} ${file}:${line}`).sort()).toEqual(places.sort());
        return errors;
      }),
  };
}
