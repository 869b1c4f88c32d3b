import { resolve } from "node:path";
import { type Location, type RecognisedError, recognise } from "../../core/errors/recognise.ts";
import { isWeak } from "../../core/errors/signature/sign.ts";
import { isAbsolutePath, relativeTo } from "../../core/projects/checkout.ts";
import { FileFinder } from "../../relay/files/file-finder.ts";
import { openRoot } from "../../relay/root.ts";

interface FileLine {
  file: string;
  line: number;
}

export type ExplainedError = Omit<RecognisedError, "locations" | "testName"> & {
  test: string | undefined;
  locations: FileLine[];
};

export interface Explanation {
  signature: string;
  /** Present when that signature would not tell two bugs apart. */
  weak: true | undefined;
  redacted: string;
  clipped: boolean;
  locations: FileLine[];
  errors: ExplainedError[];
}

const finders = new Map<string, Promise<FileFinder | undefined>>();

/** The root only shortens paths. A signature never depends on it. */
export async function buildExplanation(text: string, root: string | undefined): Promise<Explanation> {
  const { redacted, clipped, errors: recognised } = recognise(text);
  const errors: ExplainedError[] = [];
  for (const { testName, locations, ...error } of recognised) {
    errors.push({
      ...error,
      test: testName,
      locations: await Promise.all(locations.map((each) => resolveLocation(each, root))),
    });
  }
  const { signature } = recognised[0];
  return {
    signature,
    weak: isWeak(signature) || undefined,
    redacted,
    clipped,
    locations: errors[0]?.locations ?? [],
    errors,
  };
}

async function resolveLocation(location: Location, named: string | undefined): Promise<FileLine> {
  const { file, line } = location;
  if (!named) return { file, line };
  const root = isAbsolutePath(named) ? named : resolve(named);
  const inner = relativeTo({ root }, file);
  if (inner !== undefined) return { file: inner, line };
  const found = await (await getFinder(root))?.find(location).catch(() => undefined);
  return { file: found?.path ?? file, line };
}

/** A root may be a folder on some other machine, with no files here to search. */
function getFinder(root: string): Promise<FileFinder | undefined> {
  const finder =
    finders.get(root) ??
    openRoot(root).then(
      (opened) => new FileFinder(opened),
      () => undefined,
    );
  finders.set(root, finder);
  return finder;
}
