import * as z from "zod";

/** What deleting an account does to its teams. Those that have nobody else are deleted with it. */
export const AccountDeletion = z.object({
  email: z.string(),
  teams_left: z.array(z.string()),
  teams_deleted: z.array(z.string()),
});
export type AccountDeletion = z.infer<typeof AccountDeletion>;
