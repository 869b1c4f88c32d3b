import * as z from "zod";
import type { Presence } from "../../../../core/fixes/presence.ts";
import type { PreparedRequest } from "../../../services/diagnosis/diagnose.ts";
import type { CheckoutAnswer } from "../../../services/relays/ask.ts";

// What the answers of several tools have in common.

export const projectFields = {
  project: z.string().describe("The project that answered."),
  notes: z.array(z.string()).optional().describe("Anything that was cut, ignored or out of reach."),
};

export const url = z.string().describe("The error's page in the dashboard, for a person.");

export const next = z.string().describe("What to do now.");

/** What to do about a confirmed fix, by whether the caller's checkout has it. */
export const ADVICE_BY_PRESENCE: Record<Presence["presence"], string> = {
  absent: "This checkout does not have the fix yet. Pick it up: pull or merge it, or apply its diff.",
  drifted: "The code here has changed since the fix. Pick it up by making the same change by hand.",
  present:
    "This checkout has the fix already, so this may be another cause. If the error stays after a rebuild, reinstall or restart, call debug_error.",
};

export const STILL_RUNNING = "It is still running. Send the same call again, before editing any file.";

/** Followed by what the text lacks. */
export const TOO_VAGUE = "This text is not enough to tell one bug from another, so it was matched to none.";

export const CLIPPED =
  "The error text was over 256 KB or 16,384 lines. All of it was read, and the parts that may explain its failure were kept.";

export function collectNotes(...notes: (string | false | undefined)[]): string[] | undefined {
  const given = notes.filter((note) => typeof note === "string");
  return given.length > 0 ? given : undefined;
}

/** What was cut, ignored or out of reach when an error's text was read. */
export function listRequestNotes({ recognition, choice, noCheckoutNote }: PreparedRequest): string[] {
  const { weakness } = recognition.errors[0];
  const notes = [weakness && `${TOO_VAGUE} ${weakness}`, recognition.clipped && CLIPPED, choice.note, noCheckoutNote];
  return collectNotes(...notes) ?? [];
}

/** A relay's report as a tool's answer. */
export function addProject<Report extends { notes?: string[] | undefined }>(
  report: Report,
  { project, note }: CheckoutAnswer<unknown>,
): Report & { project: string } {
  return { ...report, notes: collectNotes(note, ...(report.notes ?? [])), project };
}
