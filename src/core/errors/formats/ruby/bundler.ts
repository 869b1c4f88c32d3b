import { findLine, skipLines } from "../../lines.ts";
import { toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";
import { RUBY_WORDING } from "./exception.ts";

/** Bundler prints these bare, or with their class when they stop a program from starting. */
const COMPLAINTS: readonly (readonly [type: string, opening: RegExp])[] = [
  ["Bundler::GemNotFound", /Could not find (?:gem '|[\w.-]+-\d\S* .{0,500}(?:sources|gems)|[\w.-]+-\d\S* in )/],
  ["Bundler::VersionConflict", /Bundler could not find compatible versions for /],
  ["Bundler::RubyVersionMismatch", /Your Ruby version is /],
  ["Bundler::InstallError", /An error occurred while installing \S+ \(/],
  ["Bundler::ProductionError", /Your bundle only supports platforms /],
  ["Gem::LoadError", /You have already activated /],
  ["Gem::Exception", /ERROR: {2}(?:Could not find a valid gem|While executing gem|Error installing)/],
];
const GEMFILE_PLACE = /^ # {2}from (?<file>.+):(?<line>\d+)$/;
const MAX_GEMFILE_ERROR_LINES = 12;

export const bundlerComplaints: readonly Format[] = COMPLAINTS.map(([type, opening]) => ({
  opening: new RegExp(`^${opening.source}`),
  read({ lines, at }) {
    const end = skipLines(lines, at + 1, /^\s/);
    const message = lines.slice(at, Math.min(end, at + 2)).join("\n");
    return toReading("error", { type, message }, end);
  },
}));

export const gemfileError: Format = {
  opening: /^(?:\[!\] )?There was an error (?:parsing|while loading) `[^`]+`: (?<message>.*)/,
  wording: [{ name: "closing words", pattern: /\.* Bundler cannot continue\.$/g, becomes: "" }, ...RUBY_WORDING],
  read({ lines, at, groups: { message = "" } }) {
    const last = findLine(lines, at, GEMFILE_PLACE, at + MAX_GEMFILE_ERROR_LINES);
    const place = GEMFILE_PLACE.exec(lines[last] ?? "")?.groups;
    const thrown = { type: "Bundler::GemfileError", message, frames: place ? [toFrame(place)] : [] };
    return toReading("error", thrown, (place ? last : at) + 1);
  },
};
