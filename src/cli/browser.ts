import { spawn } from "node:child_process";
import { Failure } from "../core/failure.ts";

/** On Windows, `start` would pass the address through cmd.exe. */
const OPENERS: Partial<Record<NodeJS.Platform, [string, ...string[]]>> = {
  darwin: ["open"],
  win32: ["rundll32", "url.dll,FileProtocolHandler"],
};

/**
 * Accepts only http and https. The address comes from a server, and the system's opener would run or mount anything.
 */
export function parseWebAddress(address: string): URL {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url?.protocol === "https:" || url?.protocol === "http:") return url;
  throw new Failure("refused", "The gateway named a sign-in page that is not an http or https address.");
}

/** Failures are ignored. The caller also prints the address, for a machine with no browser. */
export function openInBrowser({ href }: URL): void {
  const [program, ...args] = OPENERS[process.platform] ?? ["xdg-open"];
  spawn(program, [...args, href], { stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}
