import { recognise } from "../../../../src/core/errors/recognise.ts";

/** Each error of a text, as its language, headline, first location and test. */
export function summaries(text: string): string[] {
  return recognise(text).errors.map(({ language, headline, locations: [first], testName }) =>
    [language, headline, first && `${first.file}:${first.line}`, testName].filter(Boolean).join(" | "),
  );
}
