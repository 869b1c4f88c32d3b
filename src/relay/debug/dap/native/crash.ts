import type { Output } from "../../../run/output.ts";
import type { Thrown } from "../../debuggee.ts";
import type { StackFrame } from "../session/stack.ts";

/** Every Rust panic passes through this, after its message is printed and before anything is unwound. */
export const PANIC_FUNCTIONS = ["rust_panic", "__rustc::rust_panic"];

export const FATAL_SIGNALS: Record<string, string> = {
  SIGSEGV: "Segmentation fault",
  SIGABRT: "Aborted",
  SIGFPE: "Arithmetic exception",
  SIGBUS: "Bus error",
  SIGILL: "Illegal instruction",
};

const LAST_CHARS = 4_000;
const PANIC = /.*panicked at [^\n]*:\n(.*?)(?:\nnote: |\nstack backtrace:|\n*$)/s;
const UNCAUGHT =
  /terminate called after throwing an instance of '(.+)'\n(?: +what\(\): +(.*))?|uncaught exception of type (.+?)(?:: (.*))?$/m;
const ASSERTION = /Assertion (?:[`'].*' failed|failed: .*)/;

/** A panic or a fatal signal. The runtime's last output, such as a failed assertion, says more than the signal. */
export function describeCrash(signal: string | undefined, [top]: StackFrame[], output: Output): Thrown | undefined {
  const last = (): string => output.whole.slice(-LAST_CHARS);
  if (top && /\brust_panic\b/.test(top.name)) {
    return { type: "panic", message: PANIC.exec(last())?.[1] ?? "", isUncaught: true };
  }
  const meaning = FATAL_SIGNALS[signal ?? ""];
  if (!signal || !meaning) return undefined;
  const lastWords = signal === "SIGABRT" ? last().trimEnd().split("\n").slice(-2).join("\n") : "";
  const [, gnuType, gnuWhat, type = gnuType, what = gnuWhat] = UNCAUGHT.exec(`${lastWords}\n`) ?? [];
  if (type) return { type, message: what ?? "", isUncaught: true };
  return { type: signal, message: ASSERTION.exec(lastWords)?.[0] ?? meaning, isUncaught: true };
}
