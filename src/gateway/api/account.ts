import { Hono } from "hono";
import * as z from "zod";
import { Email } from "../../core/accounts/names.ts";
import { Failure } from "../../core/failure.ts";
import type { AppEnv } from "../http/env.ts";
import { parseBody } from "../http/parse-arguments.ts";
import { deleteAccount, planAccountDeletion } from "../services/deletion/account.ts";

const Confirmed = z.strictObject({ confirm: Email });

/** The signed-in user's own account. */
export const account = new Hono<AppEnv>();

account.get("/deletion", async (c) => c.json(await planAccountDeletion(c.env, c.var.principal.user)));

account.post("/deletion", async (c) => {
  const { user } = c.var.principal;
  const { confirm } = await parseBody(Confirmed, c.req.raw);
  if (confirm !== user.email) throw new Failure("refused", `You are signed in as ${user.email}. Nothing was deleted.`);
  return c.json({ done: await deleteAccount(c.env, user, user.email) });
});
