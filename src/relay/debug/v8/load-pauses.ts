import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Root } from "../../root.ts";
import type { Breakpoint } from "../breakpoint.ts";
import type { Channel } from "./channel.ts";
import { escapeRegExp } from "./launch.ts";
import { BreakpointSet, type Paused } from "./protocol.ts";

type Request = [method: string, params: object];

/**
 * An attached program has no agent to hold its scripts. So while there are breakpoints, V8 is asked to pause as each
 * new script starts, which gives time to place them.
 */
export class LoadPauses {
  readonly #root: Root;
  readonly #ids = new Map<Channel, string[]>();

  constructor(root: Root) {
    this.#root = root;
  }

  add(channel: Channel, breakpoints: Breakpoint[]): Promise<void> {
    channel.onClose(() => this.#ids.delete(channel));
    return this.#replace(channel, breakpoints);
  }

  async update(breakpoints: Breakpoint[]): Promise<void> {
    await Promise.all([...this.#ids.keys()].map((channel) => this.#replace(channel, breakpoints)));
  }

  isCauseOf({ reason, hitBreakpoints }: Paused): boolean {
    const ids = [...this.#ids.values()].flat();
    return reason === "instrumentation" || hitBreakpoints.some((id) => ids.includes(id));
  }

  async #replace(channel: Channel, breakpoints: Breakpoint[]): Promise<void> {
    const old = this.#ids.get(channel) ?? [];
    await Promise.all(old.map((breakpointId) => channel.post("Debugger.removeBreakpoint", { breakpointId })));
    const requests = this.#listRequests(breakpoints);
    const set = await Promise.allSettled(
      requests.map(([method, params]) => channel.ask(method, params, BreakpointSet)),
    );
    this.#ids.set(
      channel,
      set.flatMap((each) => (each.status === "fulfilled" ? [each.value.breakpointId] : [])),
    );
  }

  #listRequests(breakpoints: Breakpoint[]): Request[] {
    if (breakpoints.length === 0) return [];
    const beforeScripts: Request = [
      "Debugger.setInstrumentationBreakpoint",
      { instrumentation: "beforeScriptExecution" },
    ];
    const unloaded = breakpoints.filter(({ isLoaded }) => !isLoaded);
    if (unloaded.length === 0) return [beforeScripts];

    // That does not fire for CommonJS, which gets a breakpoint at its start and, in case it has no map, on
    // the line itself.
    const toUrl = (path: string): string => pathToFileURL(join(this.#root.path, path)).href;
    const starts = { urlRegex: `^${escapeRegExp(toUrl("."))}/(?!.*node_modules)`, lineNumber: 0 };
    const lines = unloaded.flatMap(({ spec }) =>
      spec.file ? [{ url: toUrl(spec.file), lineNumber: spec.line - 1 }] : [],
    );
    return [beforeScripts, ...[starts, ...lines].map((params): Request => ["Debugger.setBreakpointByUrl", params])];
  }
}
