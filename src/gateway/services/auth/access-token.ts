import { errors, jwtVerify, SignJWT } from "jose";
import * as z from "zod";
import { randomHex } from "../../../core/ids.ts";
import { ALGORITHM, deriveSigningKey, keyIdAt, publishedKeyIds } from "./signing-keys.ts";

export const ACCESS_TOKEN_SECONDS = 3_600;
/** RFC 9068 §2.1. */
const TYPE = "at+jwt";

const Claims = z.object({
  iss: z.string(),
  aud: z.string(),
  sub: z.string(),
  client_id: z.string(),
  scope: z.string(),
  workspace: z.string(),
  grant: z.string(),
  exp: z.number(),
});
export type Claims = z.infer<typeof Claims>;

export async function signAccessToken(
  gatewaySecret: string,
  claims: Omit<Claims, "exp">,
  now: number,
): Promise<string> {
  const { kid, privateKey } = await deriveSigningKey(gatewaySecret, keyIdAt(now));
  const iat = Math.floor(now / 1_000);
  return new SignJWT({ ...claims, iat, exp: iat + ACCESS_TOKEN_SECONDS, jti: randomHex(24) })
    .setProtectedHeader({ alg: ALGORITHM, typ: TYPE, kid })
    .sign(privateKey);
}

/** The claims of an unexpired token that this gateway signed. Its issuer and audience are the caller's to check. */
export async function readAccessToken(gatewaySecret: string, token: string): Promise<Claims | undefined> {
  const findKey = async ({ kid = "" }: { kid?: string }) => {
    if (!publishedKeyIds(Date.now()).includes(kid)) throw new errors.JWKSNoMatchingKey();
    return (await deriveSigningKey(gatewaySecret, kid)).publicKey;
  };
  try {
    const { payload } = await jwtVerify(token, findKey, {
      algorithms: [ALGORITHM],
      typ: TYPE,
      requiredClaims: ["exp"],
    });
    return Claims.safeParse(payload).data;
  } catch (error) {
    if (error instanceof errors.JOSEError) return undefined;
    throw error;
  }
}
