import * as z from "zod";
import { Label } from "../accounts/names.ts";
import { isLoopback } from "../loopback.ts";

/** The one client that the gateway knows without a registration. It has no redirect, so only the device grant. */
export const CLI_CLIENT_ID = "dejabug-cli";

export const DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code";
export const GRANT_TYPES = ["authorization_code", "refresh_token", DEVICE_GRANT] as const;
export const AUTH_METHODS = ["none", "private_key_jwt"] as const;
export const ASSERTION_ALGORITHMS = ["RS256", "PS256", "ES256", "EdDSA", "Ed25519"];

export const Redirect = z
  .string()
  .max(1_000)
  .refine(isSafeRedirect, "must be https, http on loopback or an app's own scheme, with no fragment");

const KeyField = z
  .string()
  .regex(/^[ -~]*$/)
  .optional();
const PublicKey = z.object({
  kty: z.enum(["RSA", "EC", "OKP"]),
  ...Object.fromEntries(["kid", "alg", "use", "crv", "x", "y", "n", "e"].map((name) => [name, KeyField])),
});
export const KeySet = z.object({ keys: z.array(PublicKey).max(10) });
export type KeySet = z.infer<typeof KeySet>;

/** What is kept of a registration (RFC 7591) or a client's document. Anything else in it is ignored. */
export const ClientMetadata = z.object({
  client_name: Label.optional(),
  redirect_uris: z.array(Redirect).max(20).default([]),
  grant_types: z
    .array(z.string())
    .default(["authorization_code", "refresh_token"])
    .transform((asked) => GRANT_TYPES.filter((type) => asked.includes(type))),
  // No secrets are issued, so a client that asks for one is told `none` (RFC 7591 §3.2.1).
  token_endpoint_auth_method: z.enum(AUTH_METHODS).catch("none"),
  jwks: KeySet.optional(),
  jwks_uri: z
    .url({ protocol: /^https$/ })
    .regex(/^[!-~]{1,1000}$/)
    .optional(),
});
export type ClientMetadata = z.infer<typeof ClientMetadata>;

export interface Client extends ClientMetadata {
  id: string;
}

/** A Client ID Metadata Document's address is its client's id. */
export function isDocumentId(clientId: string): boolean {
  return clientId.startsWith("https://");
}

export function clientLabel({ id, client_name }: Client): string {
  return client_name || (isDocumentId(id) ? new URL(id).host : "An unnamed app");
}

/** Schemes that run or show content in the browser, where an app's own scheme hands over to the app. */
const NOT_AN_APP = /^(?:javascript|vbscript|data|blob|file|filesystem|about|view-source|ftp|wss?):$/;
const LOOPBACK_AUTHORITY = /^(http:\/\/(?:127\.0\.0\.1|\[::1\]|localhost))(?::\d{1,5})?(?=[/?]|$)/;

/** https, http on loopback, or an app's own scheme (RFC 8252 §7), with no fragment or credentials. */
export function isSafeRedirect(uri: string): boolean {
  if (!/^[!-~]+$/.test(uri) || uri.includes("#") || !URL.canParse(uri)) return false;
  const { protocol, hostname, username, password } = new URL(uri);
  if (username || password) return false;
  return protocol === "http:" ? isLoopback(hostname) : !NOT_AN_APP.test(protocol);
}

/** Exact, except that a native app listens on whichever loopback port is free (RFC 8252 §7.3). */
export function redirectMatches(registered: string, asked: string): boolean {
  const portless = (uri: string): string => uri.replace(LOOPBACK_AUTHORITY, "$1");
  return URL.canParse(asked) && portless(registered) === portless(asked);
}

export function staysOnThisDevice(uri: string): boolean {
  return LOOPBACK_AUTHORITY.test(uri);
}
