import { type Format, withDefaults } from "../format.ts";
import { busted, bustedTap } from "./busted.ts";
import { LUA_WORDING, luaError } from "./error.ts";
import { luacheck } from "./luacheck.ts";

export const LUA_FORMATS: readonly Format[] = withDefaults(
  { language: "lua", wording: LUA_WORDING, isPathAsTyped: true },
  [busted, bustedTap, luacheck, luaError],
);
