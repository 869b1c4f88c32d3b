import { expect, it } from "vitest";
import { recognise } from "../../../../src/core/errors/recognise.ts";

/** What a text's first error should be. A field that is left out must be absent. */
interface Sample {
  name: string;
  text: string;
  type?: string;
  message: string;
  /** `file:line`. */
  at?: string;
  testName?: string;
  language?: string;
}

export function reads(samples: Sample[]): void {
  it.each(samples)("reads $name", ({ name: _, text, ...expected }) => {
    const [{ type, message, locations, testName, language }] = recognise(text).errors;
    const at = locations[0] && `${locations[0].file}:${locations[0].line}`;
    expect({ type, message, at, testName, language }).toEqual(expected);
  });
}

export function signsAlike(pairs: [name: string, one: string, other: string][]): void {
  it.each(pairs)("gives one signature to %s", (_, one, other) => {
    expect(recognise(one).errors[0].signature).toBe(recognise(other).errors[0].signature);
  });
}
