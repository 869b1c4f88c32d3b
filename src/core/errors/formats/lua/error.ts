import { findLine, type Groups, matchLines, skipLines } from "../../lines.ts";
import { type Frame, type Thrown, toFrame } from "../../thrown.ts";
import { type Format, toReading, type Wording } from "../format.ts";

const PLACE = /(?<file>(?:[A-Za-z]:)?[^\s:][^:]{0,200}\.lua|\[string "[^\]]{0,80}\]):(?<line>\d+):/.source;
const INTERPRETER = /(?:\S{0,100}[\\/])?lua(?:jit|c)?[\d.]*(?:\.exe)?: /.source;
/** The words of a host that embeds Lua, such as Neovim, OpenResty or LÖVE. */
const HOST = /.{0,200}?(?:[Ee]rror(?: executing [\w. ]{1,30})?:|Error executing lua|chunk:) /.source;
const POSITIONED = new RegExp(String.raw`^\s*${PLACE} (?<message>.*)`);
const ENTRY = new RegExp(String.raw`^\s*${PLACE} in (?:\w+ '(?<name>[^']+)')?`);
const INDENTED = /^\s/;
const TRACEBACK = /^\s*stack traceback:$/;
const LIBRARY = /\/share\/lua\/|(?:^|\/)(?:\.luarocks|lua_modules|lualib|n?vim\/runtime)\/|^\[string |^vim\//;
/** Lua keeps only the end of a long path, cutting through a folder's name. */
const CUT_PATH = /^\.\.\.[^\\/]*[\\/]/;
const MAX_MESSAGE_LINES = 40;

export const LUA_WORDING: Wording = [
  {
    name: "Lua 5.1 and LuaJIT",
    pattern: /\b(local|global|field|method|upvalue) ('[^']*') \((a \w+ value)\)/g,
    becomes: "$3 ($1 $2)",
  },
  { name: "unnamed field", pattern: / \(field '\?'\)/g, becomes: "" },
  { name: "quoted end of file", pattern: /'<eof>'/g, becomes: "<eof>" },
];

export const luaError: Format = {
  keyword: /lua|\[string /,
  opening: new RegExp(`^(?:${INTERPRETER}|(?:${HOST})?(?=${PLACE} ))(?<text>.+)`),
  read({ lines, at, groups: { text = "" } }) {
    const next = findLine(lines, at + 1, [TRACEBACK, (line) => !INDENTED.test(line)], at + MAX_MESSAGE_LINES);
    const end = TRACEBACK.test(lines[next] ?? "") ? skipLines(lines, next + 1, INDENTED) : next;
    const thrown = parseError([text, ...lines.slice(at + 1, end)]);
    return toReading("error", { ...thrown, message: thrown.message.split("\n", 1).join() }, end);
  },
};

/** From a message, which usually starts with its place, and the traceback under it. */
export function parseError(lines: readonly string[]): Thrown {
  const traceback = findLine(lines, 0, TRACEBACK);
  const [first = "", ...rest] = lines.slice(lines[0]?.startsWith("error loading module") ? 1 : 0, traceback);
  const callers = matchLines(lines.slice(traceback), ENTRY);
  const places: Groups[] = [];
  let message = first;
  // Each time an error is caught and raised again, it gains a place in front.
  for (let place = POSITIONED.exec(message)?.groups; place; place = POSITIONED.exec(message)?.groups) {
    places.unshift(place);
    message = place.message ?? "";
  }
  const frames = [...places, ...callers].map(toLuaFrame);
  return { type: undefined, message: [message, ...rest].join("\n").trim(), frames };
}

function toLuaFrame({ file = "", line, name }: Groups): Frame {
  return toFrame({ file: file.replace(CUT_PATH, ""), line, name: name?.split(/[.:]/).at(-1) }, LIBRARY.test(file));
}
