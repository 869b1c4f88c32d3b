import { findFrames, findPlaces } from "../../fallback/places.ts";
import { findLine } from "../../lines.ts";
import { type Format, toReading } from "../format.ts";

/** The Test Anything Protocol with its reasons in comments, as bats and many small runners write it. */
export const tap: Format = {
  opening: /^not ok \d+ (?:- )?(?<testName>(?!.*# TODO).+?)(?: in \d+m?s)?$/,
  read({ lines, at, groups: { testName } }) {
    const end = findLine(lines, at + 1, (line) => !line.startsWith("#"));
    const comments = lines.slice(at + 1, end).map((line) => line.slice(1).trim());
    const frames = comments.flatMap(findFrames);
    // Whatever the test printed follows the reason, and varies.
    const message = comments.find((comment) => findPlaces(comment).length === 0);
    // Test::More has a format of its own, which reads the same comments.
    if (frames.length === 0 || !message || message.startsWith("Failed test")) return undefined;
    return toReading("test", { message, frames }, end, { testName });
  },
};
