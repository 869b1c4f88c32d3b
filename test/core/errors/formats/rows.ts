import { expect } from "vitest";
import { recognise } from "../../../../src/core/errors/recognise.ts";

export interface Row {
  name: string;
  text: string;
  headlines: string[];
  at?: string;
  testName?: string;
  language?: string;
  causes?: string[];
}

export function check({ text, headlines, at, testName, language, causes = [] }: Row) {
  const { errors } = recognise(text);
  const [primary] = errors;
  const [first] = primary.locations;
  expect(errors.map((error) => error.headline)).toEqual(headlines);
  expect(first && `${first.file}:${first.line}`).toBe(at);
  expect(primary.testName).toBe(testName);
  expect(primary.causes.map((cause) => cause.message)).toEqual(causes);
  if (language) expect(primary.language).toBe(language);
}
