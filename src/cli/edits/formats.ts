import { parse as parseToml, TomlError } from "smol-toml";
import type * as z from "zod";
import { applyEdit, type Edit, parseJsonc } from "../../client/jsonc-edit.ts";
import { Failure } from "../../core/failure.ts";
import { type Container, emptyContainers } from "./receipts.ts";
import { applyTomlEdit } from "./toml-edit.ts";

export interface FileFormat {
  /** A failure gives a line's number but not its text, which may hold a secret. */
  parse(text: string): unknown;
  edit(text: string, edit: Edit): string;
  emptyContainers(text: string, path: string[]): Container[];
}

export const JSONC: FileFormat = { parse: (text) => parseJsonc(text, "It"), edit: applyEdit, emptyContainers };

export const TOML: FileFormat = {
  parse(text) {
    try {
      return parseToml(text, { integersAsBigInt: "asNeeded" });
    } catch (error) {
      if (!(error instanceof TomlError)) throw error;
      throw new Failure("invalid_argument", `It is not valid TOML: see line ${error.line}.`);
    }
  },
  edit: applyTomlEdit,
  emptyContainers: () => [],
};

export function readAs<T>(format: FileFormat, schema: z.ZodType<T>, text: string): T {
  const { data, error } = schema.safeParse(format.parse(text));
  if (!error) return data;
  const place = error.issues[0]?.path.join(".");
  const subject = place ? `Its ${place}` : "It";
  throw new Failure("invalid_argument", `${subject} does not have the shape that the client reads.`);
}
