import { createInterface } from "node:readline/promises";
import * as z from "zod";
import type { AccountDeletion } from "../core/accounts/deletion.ts";
import { Failure } from "../core/failure.ts";
import { canAsk } from "./setup/ask.ts";
import { type Format, oneLine, print } from "./terminal.ts";

export interface Confirmable extends Format {
  yes?: boolean;
}

export const DeletionStep = z.object({ done: z.boolean() });
type SendStep = () => Promise<z.infer<typeof DeletionStep>>;

/** Has the user type `name`, unless they passed --yes. */
export async function confirmDeletion(warning: string, name: string, { yes }: Confirmable): Promise<void> {
  if (yes) return;
  const sentence = `${oneLine(warning)} It cannot be undone.`;
  if (!canAsk()) throw new Failure("refused", `${sentence} To do it, add --yes.`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C and Ctrl-D reject the question.
  const typed = await terminal.question(`${sentence}\nType ${oneLine(name)} to go on: `).catch(() => undefined);
  terminal.close();
  if (typed?.trim() !== oneLine(name)) throw new Failure("refused", "Nothing was deleted.");
}

/** Repeats the request until it is done, since each one does only a few seconds of the deletion. */
export async function repeatUntilDeleted(step: SendStep): Promise<void> {
  try {
    while (!(await step()).done) console.error("Still deleting…");
  } catch (error) {
    if (!(error instanceof Failure && error.retryable)) throw error;
    throw new Failure(error.code, `${error.message} The deletion may be unfinished: the same command carries on.`);
  }
}

export async function deleteAccount(plan: AccountDeletion, options: Confirmable, step: SendStep): Promise<void> {
  const { email, teams_left, teams_deleted } = plan;
  const teams = teams_deleted.map((slug) => `, the team ${slug}`).join("");
  const lost = `the account ${email}${teams} and its private workspace`;
  const kept =
    teams_left.length > 0 ? ` What it added to ${teams_left.join(", ")} stays there, without its address.` : "";
  await confirmDeletion(`This deletes ${lost}, with all their projects.${kept}`, email, options);
  await repeatUntilDeleted(step);
  print(options, plan, oneLine(`Deleted ${lost}.${kept}`));
}
