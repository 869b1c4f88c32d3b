import type { Format } from "../format.ts";
import { withPathsAsTyped } from "../reading.ts";
import { busted, bustedTap } from "./busted.ts";
import { luaError } from "./error.ts";
import { luacheck } from "./luacheck.ts";

export const LUA_FORMATS: readonly Format[] = [busted, bustedTap, luacheck, luaError].map(withPathsAsTyped);
