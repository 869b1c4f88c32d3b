import * as z from "zod";
import { callAccount } from "../../client/login.ts";
import { type Format, oneLine, print } from "../terminal.ts";

const Link = z.object({ email: z.string(), url: z.string(), expires_in_hours: z.number() });

export async function resetPassword(options: Format): Promise<void> {
  const link = await callAccount("/password-link", Link, {});
  const terms = `Set a new password for ${link.email} at this link. It works once, within the hour. Share it with nobody:`;
  print(options, link, `${oneLine(terms)}\n${oneLine(link.url)}`);
}
