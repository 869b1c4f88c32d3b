import { ID_DIGITS } from "../../core/ids.ts";
import { seal, secretsMatch } from "../services/auth/seal.ts";

const TOKEN = new RegExp(`^djr_([0-9a-f]{${ID_DIGITS}})_([1-9]\\d{0,8})_[0-9a-f]{64}$`);

/**
 * A refresh token is its grant, its generation and the gateway's seal on both. So racing clients can be given the
 * same successor, and a spent token of any age is known for what it is, with no token stored.
 */
export function mintRefreshToken(gatewaySecret: string, grantId: string, generation: number): string {
  const body = `djr_${grantId.slice("grt_".length)}_${generation}`;
  return `${body}_${seal(gatewaySecret, "refresh-token", body)}`;
}

export function readRefreshToken(
  gatewaySecret: string,
  token: string,
): { grantId: string; generation: number } | undefined {
  const match = TOKEN.exec(token);
  if (!match) return undefined;
  const [grantId, generation] = [`grt_${match[1]}`, Number(match[2])];
  return secretsMatch(token, mintRefreshToken(gatewaySecret, grantId, generation))
    ? { grantId, generation }
    : undefined;
}
