import { isLoopback } from "../../core/loopback.ts";
import { selfCommand } from "../installation.ts";

/** They have no config on this machine, so the user has to add the address. */
export function webClientSteps(origin: string): string {
  const { protocol, hostname } = new URL(origin);
  const isPublic = protocol === "https:" && !isLoopback(hostname);
  return [
    `For Claude and ChatGPT on the web, the address is ${origin}/mcp`,
    ...(isPublic ? [] : ["  They call from the internet, so first give the gateway a public https address."]),
    "  Claude: in its settings, open Connectors, add a custom connector with the address, and sign in.",
    "  ChatGPT: in its settings, turn on developer mode, create an app with the address and OAuth, and sign in.",
    `  To let them read and debug a project, keep \`${selfCommand()} relay\` running in it.`,
  ].join("\n");
}
