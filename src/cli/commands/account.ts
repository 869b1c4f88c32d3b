import { editConfig } from "../../client/config.ts";
import { FORGET_CREDENTIALS } from "../../client/credentials.ts";
import { callAccount } from "../../client/login.ts";
import { AccountDeletion } from "../../core/accounts/deletion.ts";
import { type Confirmable, deleteAccount, Stepped } from "../deleting.ts";

export async function remove(options: Confirmable): Promise<void> {
  const plan = await callAccount("/deletion", AccountDeletion);
  await deleteAccount(plan, options, () => callAccount("/deletion", Stepped, { confirm: plan.email }));
  await editConfig(() => FORGET_CREDENTIALS);
}
