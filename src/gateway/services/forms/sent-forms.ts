import { hexToBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import { CompactEncrypt, compactDecrypt } from "jose";
import * as z from "zod";
import type { SentForms } from "../../../../durable-objects/forms/sent-forms.ts";
import { callWithRetry } from "../../../../durable-objects/tenant.ts";
import { digest } from "../../../core/digest.ts";
import { logDefect } from "../../../core/log.ts";
import { ROLES } from "../../../core/principal.ts";
import type { Env } from "../../http/env.ts";

const FormAnswer = z.object({
  status: z.number(),
  headers: z.array(z.tuple([z.string(), z.string()])),
  body: z.string(),
  /** The session cookie that came with the form, which may be a guest's. */
  sentWith: z.string().optional(),
  /** The session in which the form left the browser signed in. */
  session: z.string().optional(),
  /** The workspace whose page it shows, and the role to which it was shown. */
  shownTo: z.object({ id: z.string(), role: z.enum(ROLES) }).optional(),
});
export type FormAnswer = z.infer<typeof FormAnswer>;

/**
 * Runs `act`, unless a form with this content has acted: then it gives that form's answer, if that is still kept.
 * `act` gives undefined if the form may be sent again.
 *
 * An answer can hold a key or a session. It is encrypted under the content, which has a random id and is not stored.
 */
export async function actOnce(
  env: Env,
  content: string,
  act: () => Promise<FormAnswer | undefined>,
): Promise<{ earlier: FormAnswer | undefined } | undefined> {
  const name = digest(`name ${content}`);
  const key = hexToBytes(digest(`key ${content}`));
  const shard = (): DurableObjectStub<SentForms> => env.SENT_FORMS.getByName(name.slice(0, 1));

  const sent = await callWithRetry(2, () => shard().claim(name));
  if (sent) return { earlier: sent.answer ? await decrypt(sent.answer, key) : undefined };

  let encrypted: string | undefined;
  try {
    const answer = await act();
    encrypted = answer && (await encrypt(answer, key));
  } finally {
    // The form has acted, so its answer must reach the browser even if it cannot be kept.
    await callWithRetry(2, () => shard().release(name, encrypted)).catch((error) => logDefect("sent-form", error));
  }
  return undefined;
}

function encrypt(answer: FormAnswer, key: Uint8Array): Promise<string> {
  const plain = new CompactEncrypt(utf8ToBytes(JSON.stringify(answer)));
  return plain.setProtectedHeader({ alg: "dir", enc: "A256GCM" }).encrypt(key);
}

async function decrypt(encrypted: string, key: Uint8Array): Promise<FormAnswer> {
  const { plaintext } = await compactDecrypt(encrypted, key);
  return FormAnswer.parse(JSON.parse(new TextDecoder().decode(plaintext)));
}
