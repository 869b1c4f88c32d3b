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
  /** These two are checked only where a sample or its table names them. */
  cause?: string;
  count?: number;
}

export function reads(samples: Sample[], common: Partial<Sample> = {}): void {
  it.each(samples.map((sample) => ({ ...common, ...sample })))("reads $name", ({ name: _, text, ...expected }) => {
    const { errors } = recognise(text);
    const [{ type, message, locations, testName, language, causes }] = errors;
    const at = locations[0] && `${locations[0].file}:${locations[0].line}`;
    const cause = "cause" in expected ? causes.at(-1)?.message : undefined;
    expect({ type, message, at, testName, language, cause, count: expected.count && errors.length }).toEqual(expected);
  });
}

export function signsAlike(pairs: [name: string, one: string, other: string][]): void {
  it.each(pairs)("gives one signature to %s", (_, one, other) => {
    expect(recognise(one).errors[0].signature).toBe(recognise(other).errors[0].signature);
  });
}
