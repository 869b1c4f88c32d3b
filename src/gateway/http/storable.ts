import * as z from "zod";
import { type Redactor, redactCode, redactCredentials } from "../../core/redaction/redact.ts";
import { printable } from "../../core/text/printable.ts";

/** A caller's own words, made safe to store. Most are a fix or a command. */
export function storable(maxChars: number, redactor: Redactor = redactCode): z.ZodType<string, string> {
  return z
    .string()
    .max(maxChars)
    .transform((text) => redactor(printable(text)).replace(/^\n+/, "").trimEnd())
    .refine((text) => text !== "", "it holds no visible text");
}

/** A project's name or id. A new name is stored. */
export const projectName = storable(200, redactCredentials);
