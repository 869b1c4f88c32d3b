import type { Tool } from "@modelcontextprotocol/server";
import * as z from "zod";
import generated from "./catalogue.json";

// The tools as this version's gateway lists them, for a client that asks before there is a sign-in or a network.

const Listing = z.looseObject({ name: z.string(), inputSchema: z.looseObject({ type: z.literal("object") }) });
export const ToolList = z.object({ tools: z.array(Listing) });

/** In a call's `_meta`, this marks setup's check of the connection. */
export const CHECK_KEY = "dejabug/check";

export const INSTRUCTIONS: string = generated.instructions;

export function builtInTools(path: string): { tools: Tool[] } {
  const names = Object.entries(generated.endpoints).find(([endpoint]) => endpoint === path)?.[1] ?? [];
  const listings = generated.tools.map(({ listing }) => listing);
  return ToolList.parse({ tools: listings.filter(({ name }) => names.includes(name)) });
}

export function isDebuggerTool(name: string): boolean {
  return generated.tools.some(({ toolset, listing }) => listing.name === name && toolset === "debugger");
}
