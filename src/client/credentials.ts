import { editConfig, type Login } from "./config.ts";
import type { Edit } from "./jsonc-edit.ts";

export const FORGET_CREDENTIALS: Edit[] = ["login", "api_key", "team_keys"].map((name) => [[name], undefined]);

/** In place of whatever was stored, which may be another gateway's or another user's. */
export async function storeCredential(origin: string, name: "login" | "api_key", value: Login | string): Promise<void> {
  const others = FORGET_CREDENTIALS.filter(([path]) => path[0] !== name);
  await editConfig(() => [[["api_base"], origin], ...others, [[name], value]]);
}
