// What the page's script, the proxy and the Vite plugin agree on. The script bundles this, so it imports nothing.

export const OWN_PATH = "/__dejabug/";
export const SCRIPT_PATH = `${OWN_PATH}capture.js`;
export const REPORT_PATH = `${OWN_PATH}report`;
export const TOKEN_HEADER = "x-dejabug-token";
export const PORT_VARIABLE = "DEJABUG_PAGE_PORT";

export const PAGE_KINDS = ["console", "error", "rejection", "request", "build", "load", "update"] as const;

/** More than a signal holds, since a frame's address shrinks when it is mapped. */
export const EVENT_CHARS = 8_000;
export const PATH_CHARS = 500;
export const REPORT_EVENTS = 100;
export const REPORT_BYTES = 256 * 1024;

export interface PageEvent {
  /** Counts up within a visit, so that an event that is sent twice is taken once. */
  number: number;
  kind: (typeof PAGE_KINDS)[number];
  level: "info" | "warn" | "error";
  text: string;
  /** The frames of whoever logged it, which give its place if `text` has none. */
  caller?: string | undefined;
  path: string;
}

export interface Report {
  /** One load of one page. */
  visit: string;
  isWebview: boolean;
  events: PageEvent[];
}
