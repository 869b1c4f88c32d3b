import { matchLines, skipLines } from "../../lines.ts";
import { type Frame, type Thrown, toFrame } from "../../thrown.ts";
import { type Cursor, type Format, toReading, type Wording } from "../format.ts";

const VM_FRAME =
  /^\s*#\d+ +(?<name>[^\s(][^(]*) \((?<uri>dart:[^:]+|.+?\.dart)(?::(?<line>\d+)(?::(?<column>\d+))?)?\)$/;
/** package:stack_trace's columns, as tests and web builds print them. */
const TERSE_FRAME =
  /^\s*(?<uri>(?:dart|package):\S+|\S+\.dart)(?: (?<line>\d+)(?::(?<column>\d+))?)? {2,}(?<name>\S.*)/;
const GAP = /^\s*(?:<asynchronous suspension>|===== asynchronous gap =+|\(elided .*\)|\.\.\. .*)$/;

const PACKAGE = /^package:(?<name>\w+)\/?/;
const WELL_KNOWN =
  /^(?:flutter(?:_(?:test|bloc|riverpod|hooks|tools))?|test(?:_api|_core)?|matcher|stack_trace|async|fake_async|collection|http|dio|shelf\w*|args|path|yaml|intl|provider|riverpod|bloc|get|get_it|go_router|mockito|mocktail|sqflite\w*|hive|drift|firebase_\w+|cloud_firestore\w*|analyzer|analysis_server|build_runner|dartdev|json_annotation|\w+_platform_interface)$/;

const TYPED = /^(?<type>\w*(?:Error|Exception))(?:: | ?(?=\())(?<message>.*)/s;
const ASSERTION = /^'[^']+':\s+Failed assertion: line \d+(?: pos \d+)?: (?<message>.*)/s;
/** A FormatException quotes its input above a caret. */
const QUOTED_INPUT = /\n.*\n *\^$/;

export const DART_WORDING: Wording = [
  { name: "brackets, which hide a compared status", pattern: /<(\d+)>/g, becomes: "$1" },
  { name: "identity hash", pattern: /#[\da-f]{5}\b/g, becomes: "" },
  { name: "position in the input", pattern: / \(at (?:line \d+, )?character \d+\)/g, becomes: "" },
  { name: "map, before Dart 3", pattern: /_InternalLinkedHashMap/g, becomes: "_Map" },
  { name: "range", pattern: /^\((?:index|length)\): (?:Invalid value|Index out of range).*/g, becomes: "out of range" },
  { name: "errno, which differs by system", pattern: /, errno = \d+/g, becomes: "" },
];

const MAX_MESSAGE_LINES = 20;
/** On a line of its own from the VM, and after the engine's log tag from Flutter. */
const UNHANDLED = /^(?:\[.*\] )?Unhandled [Ee]xception:/;

export const dartVm: Format = {
  opening: VM_FRAME,
  read(cursor) {
    const { lines, at } = cursor;
    const end = skipLines(lines, at + 1, isStackLine);
    const text = lines.slice(findMessageStart(cursor), at).join("\n").replace(UNHANDLED, "");
    return toReading("error", toDartError(text, parseFrames(lines.slice(at, end))), end);
  },
};

function findMessageStart({ lines, at, floor }: Cursor): number {
  const limit = Math.max(floor, at - MAX_MESSAGE_LINES);
  const above = lines.slice(limit, at);
  const heading = above.findLastIndex((line) => UNHANDLED.test(line));
  return limit + Math.max(0, heading >= 0 ? heading : above.findLastIndex(Boolean));
}

/** Dart prints `toString()`, which for many errors does not name their class. */
export function toDartError(rawMessage: string, frames: Frame[]): Thrown {
  const text = rawMessage.trim().replace(QUOTED_INPUT, "");
  const assertion = ASSERTION.exec(text)?.groups;
  const { type, message = text } = assertion
    ? { ...assertion, type: "AssertionError" }
    : (TYPED.exec(text)?.groups ?? {});
  return { type, message, frames };
}

export function isStackLine(line: string): boolean {
  return VM_FRAME.test(line) || TERSE_FRAME.test(line) || GAP.test(line);
}

/**
 * A `package:` URI does not say whose package it is. Projects call libraries rather than the reverse,
 * so the outermost package that is not well known is taken for the project's.
 */
export function parseFrames(lines: readonly string[]): Frame[] {
  const calls = matchLines(lines, VM_FRAME, TERSE_FRAME);
  const project = calls.map(({ uri }) => readPackageName(uri)).findLast((name) => name && !WELL_KNOWN.test(name));
  return calls.map(({ uri = "", name = "", line, column }) => {
    const owner = readPackageName(uri);
    const isLibrary = owner ? owner !== project : /^(?:dart:|dart-sdk\/|org-dartlang-sdk:)/.test(uri);
    const file = isLibrary ? uri : uri.replace(PACKAGE, "lib/");
    return toFrame({ file, line, column, name: name.replace(/\.<(?:anonymous closure|fn)>/g, "") }, isLibrary);
  });
}

function readPackageName(uri = ""): string | undefined {
  return PACKAGE.exec(uri)?.groups?.name;
}
