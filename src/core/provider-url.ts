import * as z from "zod";
import { isLoopback } from "./loopback.ts";

/** The address of a service that is sent a secret. */
export const ProviderUrl = z
  .url({ protocol: /^https?$/, abort: true, error: "must be an https URL" })
  .refine((url) => /^https:/i.test(url) || isLoopback(new URL(url).hostname), "must be https, except on loopback");
