import type { Seeded } from "./seed.ts";

/** What is timed. `path` follows /w/:workspace. A page that lacks `shows` fails the run, so no error page is timed. */
export interface Page {
  name: string;
  path: (seeded: Seeded) => string;
  shows: string;
}

const ROW = "<li>";
const NONE = "No error matches";
const search = (q: string): string => `/errors?${new URLSearchParams({ q })}`;

export const PAGES: Page[] = [
  // Only Postgres is seeded, so its objects are asked for each fix and have none to show.
  { name: "overview", path: () => "", shows: "Came back" },
  { name: "errors", path: () => "/errors", shows: ROW },
  { name: "errors: most seen", path: () => "/errors?sort=most_seen", shows: ROW },
  { name: "errors: nine tenths down", path: ({ deepCursor }) => `/errors?after=${deepCursor}`, shows: ROW },
  { name: "errors: the last page", path: ({ lastCursor }) => `/errors?after=${lastCursor}`, shows: ROW },
  { name: "errors: a project", path: ({ busyProject }) => `/errors?project=${busyProject}`, shows: ROW },
  { name: "errors: a dormant project", path: ({ dormantProject }) => `/errors?project=${dormantProject}`, shows: ROW },
  { name: "errors: a common state", path: () => "/errors?state=confirmed", shows: ROW },
  { name: "errors: a rare state", path: () => "/errors?state=anti_pattern", shows: ROW },
  { name: "errors: a language", path: () => "/errors?language=python", shows: ROW },
  { name: "errors: filters matching nothing", path: () => "/errors?state=seen&language=css", shows: NONE },
  { name: "errors: a common word", path: () => search("error"), shows: ROW },
  { name: "errors: two letters", path: () => search("co"), shows: ROW },
  { name: "errors: a rare word", path: ({ rareWord }) => search(rareWord), shows: ROW },
  { name: "errors: a pasted message", path: ({ message }) => search(message), shows: ROW },
  { name: "errors: a miss", path: () => search("error zzyzx"), shows: NONE },
  { name: "CI", path: () => "/ci", shows: "Failed 3 times" },
  { name: "debug logs", path: () => "/logs", shows: ROW },
  { name: "tool feedback", path: () => "/feedback", shows: ROW },
  { name: "patterns", path: ({ busyProject }) => `/patterns?project=${busyProject}`, shows: "Patterns</h1>" },
];
