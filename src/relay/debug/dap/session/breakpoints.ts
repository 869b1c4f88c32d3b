import { existsSync } from "node:fs";
import { join } from "node:path";
import { listFiles } from "../../../files/list-files.ts";
import type { Root } from "../../../root.ts";
import type { Breakpoint } from "../../breakpoint.ts";
import { findOwnPath } from "../../own-code.ts";
import type { Dialect } from "../adapter.ts";
import { type Binding, BindingChanged, Bindings, ConditionsNotMet, LoadedSource, type Stop } from "../protocol.ts";
import type { StackFrame } from "./stack.ts";

/** How far down a breakpoint moves to find code, where the adapter does not move it. */
const SLIDE_LINES = 20;
const FILES_PER_PATTERN = 200;

/** A breakpoint in one of its files. */
interface FileBreakpoint {
  breakpoint: Breakpoint;
  line: number;
  binding?: Binding | undefined;
}

/** The breakpoints that have been sent to one process. */
export class SessionBreakpoints {
  readonly #dialect: Dialect;
  readonly #root: Root;
  readonly #announced = new Set<string>();
  readonly #byFile = new Map<string, FileBreakpoint[]>();
  readonly #conditional = new Map<string, Breakpoint[]>();

  constructor(dialect: Dialect, root: Root) {
    this.#dialect = dialect;
    this.#root = root;
    dialect.connection.on("breakpoint", BindingChanged, ({ breakpoint: binding }) => {
      for (const [file, placements] of this.#byFile) {
        const changed = placements.filter((placed) => binding.id !== undefined && placed.binding?.id === binding.id);
        for (const placement of changed) if (binding.verified) this.#bind(file, placement, binding);
      }
    });
    dialect.connection.on("dejabug/passed", ConditionsNotMet, ({ key, outcomes }) => {
      for (const [index, each] of this.#conditional.get(key)?.entries() ?? [])
        each.countCondition(outcomes[index] ?? false);
    });
    dialect.connection.on("loadedSource", LoadedSource, ({ source }) => {
      const file = findOwnPath(root, source.path ?? "");
      if (!file) return;
      this.#announced.add(file);
      for (const { breakpoint } of this.#byFile.get(file) ?? []) breakpoint.isLoaded = true;
    });
  }

  async replace(breakpoints: Breakpoint[]): Promise<void> {
    const listed = breakpoints.some(({ spec }) => spec.file === undefined) ? await listFiles(this.#root) : [];
    const wanted = new Map([...this.#byFile.keys()].map((file): [string, FileBreakpoint[]] => [file, []]));
    for (const breakpoint of breakpoints) {
      const { spec } = breakpoint;
      const files = spec.file === undefined ? listed.filter((file) => spec.covers(file)) : [spec.file];
      for (const file of files.slice(0, FILES_PER_PATTERN)) {
        // Debuggers fall back on any file of the same name.
        if (!existsSync(join(this.#root.path, file))) continue;
        wanted.set(file, [...(wanted.get(file) ?? []), { breakpoint, line: spec.line }]);
      }
    }
    for (const [file, placements] of wanted) {
      this.#byFile.set(file, placements);
      await this.#place(file, placements);
      if (placements.length === 0) this.#byFile.delete(file);
    }
  }

  /** The breakpoints at a stop, before their conditions are tested. */
  findHit(stop: Stop, top: StackFrame): Breakpoint[] {
    const isHit = ({ id, line, verified }: Binding): boolean =>
      verified && (line === top.line || (id !== undefined && stop.hitBreakpointIds.includes(id)));
    const placements = this.#byFile.get(top.path ?? "") ?? [];
    return placements.filter(({ binding }) => binding && isHit(binding)).map(({ breakpoint }) => breakpoint);
  }

  async #place(file: string, placements: FileBreakpoint[]): Promise<void> {
    const source = { path: join(this.#root.path, file) };
    const lines = [...new Set(placements.map(({ line }) => line))];
    const request = {
      source,
      breakpoints: lines.map((line) => ({ line, condition: this.#buildLineCondition(file, line, placements) })),
    };
    const { breakpoints: bindings } = await this.#dialect.connection.ask("setBreakpoints", request, Bindings);

    const withoutCode: FileBreakpoint[] = [];
    for (const placement of placements) {
      const binding = bindings[lines.indexOf(placement.line)] ?? { verified: false };
      // debugpy moves a breakpoint up, to where the line before it has yet to run.
      if (binding.verified && (binding.line ?? placement.line) >= placement.line) {
        this.#bind(file, placement, binding);
        continue;
      }
      placement.binding = binding;
      const why = binding.verified || (await this.#dialect.explainUnbound(source.path, binding.message ?? ""));
      if (typeof why === "object") placement.breakpoint.obstacle = why.obstacle;
      else if (why !== "not loaded") withoutCode.push(placement);
    }
    if (withoutCode.length === 0) return;

    for (const placement of withoutCode) {
      const { breakpoint } = placement;
      this.#noteLoaded(file, breakpoint);
      placement.binding = undefined;
      if (++placement.line <= breakpoint.spec.line + SLIDE_LINES) continue;
      if (breakpoint.boundLine === undefined) {
        breakpoint.obstacle = `${file} has no code on line ${breakpoint.spec.line}, or just after it.`;
      }
    }
    const remaining = placements.filter(({ line, breakpoint }) => line <= breakpoint.spec.line + SLIDE_LINES);
    await this.#place(file, remaining);
  }

  #buildLineCondition(file: string, line: number, placements: FileBreakpoint[]): string | undefined {
    const breakpoints = placements.filter((placed) => placed.line === line).map(({ breakpoint }) => breakpoint);
    const conditions = breakpoints.flatMap(({ spec }) => spec.condition || []);
    if (conditions.length < breakpoints.length) return undefined;
    const key = `${file}:${line}`;
    this.#conditional.set(key, breakpoints);
    return this.#dialect.buildCondition?.(key, conditions);
  }

  #bind(file: string, placement: FileBreakpoint, binding: Binding): void {
    placement.binding = binding;
    placement.breakpoint.boundLine = binding.line;
    placement.breakpoint.obstacle = undefined;
    this.#noteLoaded(file, placement.breakpoint);
  }

  #noteLoaded(file: string, breakpoint: Breakpoint): void {
    breakpoint.isLoaded ||= !this.#dialect.announcesSources || this.#announced.has(file);
  }
}
