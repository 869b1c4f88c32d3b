import { type Format, toReading } from "../format.ts";
import { toNativeFrame } from "./frames.ts";

/** glibc, Apple's libc and Microsoft's, then musl. */
const ASSERTIONS: readonly RegExp[] = [
  /^(?:[^\s:]+: )?(?<file>[^:]+):(?<line>\d+): (?<name>.+): Assertion [`'‘](?<condition>.*)['’] failed\.$/,
  /^Assertion failed: \((?<condition>.*)\), function (?<name>.+), file (?<file>.+), line (?<line>\d+)\.$/,
  /^Assertion failed: (?<condition>.*), file (?<file>.+), line (?<line>\d+)$/,
  /^Assertion failed: (?<condition>.*) \((?<file>[^\s:]+): (?<name>\S+): (?<line>\d+)\)$/,
];
const WHAT = /^\s+what\(\): +(?<what>.*)/;

export const cAssertion: Format = {
  language: "c",
  keyword: /Assertion /,
  opening: /^(?:Assertion failed: |(?:[^\s:]+: )?[^:]+:\d+: .*: Assertion [`'‘])/,
  read({ lines, at }) {
    const groups = ASSERTIONS.map((pattern) => pattern.exec(lines[at] ?? "")?.groups).find(Boolean);
    if (!groups) return undefined;
    const failure = { type: "Assertion failed", message: groups.condition ?? "", frames: [toNativeFrame(groups)] };
    return toReading("error", failure, at + 1);
  },
};

/** The C library finding its heap or stack corrupted. */
export const libcAbort: Format = {
  language: "c",
  opening:
    /^(?:\*\*\* (?<smashed>[a-z ]+ detected) \*\*\*|(?<heap>(?:free|malloc|realloc|munmap_chunk)\(\): .+|double free or corruption.*|corrupted (?:size|double-linked).*)|\S+\(\d+,0x[\da-f]+\) malloc: (?:\*\*\* )?(?!set a breakpoint|nano zone)(?<apple>.+))/,
  read: ({ at, groups: { smashed, heap, apple = "" } }) =>
    toReading("error", { message: smashed ?? heap ?? apple }, at + 1),
};

/** An uncaught C++ exception, in the words of libstdc++ or libc++. */
export const terminate: Format = {
  language: "cpp",
  opening:
    /^(?:terminate called (?:after throwing an instance of '(?<gnu>.+)'|(?<reason>.+))|libc\+\+abi(?:\.dylib)?: terminating (?:with|due to) uncaught exception of type (?<llvm>.+?)(?:: (?<text>.*))?)$/,
  read({ lines, at, groups: { gnu, llvm, reason, text } }) {
    const what = WHAT.exec(lines[at + 1] ?? "")?.groups?.what;
    const type = (gnu ?? llvm)?.replace(/__(?:cxx11|1|fs)::/g, "");
    return toReading("error", { type, message: what ?? text ?? reason ?? "" }, what === undefined ? at + 1 : at + 2);
  },
};
