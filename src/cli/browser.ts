import { spawn } from "node:child_process";
import { Failure } from "../core/failure.ts";

/** On Windows, `start` would pass the address through cmd.exe. */
const OPENERS: Partial<Record<NodeJS.Platform, [string, ...string[]]>> = {
  darwin: ["open"],
  win32: ["rundll32", "url.dll,FileProtocolHandler"],
};

/** The address came from a server, and an opener will run or mount whatever it is given. So only web pages pass. */
export function webAddress(address: string): URL {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url?.protocol === "https:" || url?.protocol === "http:") return url;
  throw new Failure("refused", "The gateway named a sign-in page that is not an http or https address.");
}

/** Does its best. The caller prints the address too, for a machine that has no browser. */
export function openInBrowser({ href }: URL): void {
  const [program, ...args] = OPENERS[process.platform] ?? ["xdg-open"];
  spawn(program, [...args, href], { stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}
