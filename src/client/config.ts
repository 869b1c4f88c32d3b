import { readFile } from "node:fs/promises";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import * as z from "zod";
import { codeOf, Failure, messageOf } from "../core/failure.ts";
import { decodeText } from "../core/text/decode.ts";
import { DEFAULT_CONFIG_PATH } from "./defaults.ts";

const Config = z.object({ api_base: z.string().optional(), api_key: z.string().optional() });
export type Config = z.infer<typeof Config>;

export function configPath(): string {
  return process.env.DEJABUG_CONFIG_PATH || DEFAULT_CONFIG_PATH;
}

/** The user's own settings. People edit this file, so comments, a BOM and UTF-16 are all fine. */
export async function readConfig(path = configPath()): Promise<Config> {
  const text = await readFile(path).then(decodeText, (error: unknown) => {
    if (codeOf(error) === "ENOENT") return "";
    throw new Failure("invalid_argument", `Cannot read ${path}: ${messageOf(error)}`);
  });

  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) {
    const line = text.slice(0, errors[0].offset).split("\n").length;
    throw new Failure(
      "invalid_argument",
      `${path} is not valid JSON: ${printParseErrorCode(errors[0].error)} on line ${line}.`,
    );
  }

  const config = Config.safeParse(value ?? {});
  if (config.success) return config.data;
  const problems = config.error.issues.map((issue) => `${issue.path.join(".") || "the file"}: ${issue.message}`);
  throw new Failure("invalid_argument", `${path} has a wrong setting. ${problems.join("; ")}.`);
}
