import * as z from "zod";
import { ErrorRuns, FixOrigin, Job } from "../ci/runs.ts";
import { Edit } from "../fixes/change.ts";
import { PRESENCES } from "../fixes/presence.ts";
import { Person } from "../principal.ts";
import { TestDigests } from "./test-digests.ts";

// Events are stored for good, in the outbox and in Postgres: add optional fields, and change none.

export const OUTCOMES = ["worked", "worked_modified", "failed", "unused", "diagnosis_wrong"] as const;
export const ENGINES = ["memory", "rules", "model", "evidence"] as const;

/** A `code` fix travels with the repository. An `action`, such as an install, is needed on each machine. */
export const FIX_KINDS = ["code", "action"] as const;

export const FixText = z.object({
  text: z.string(),
  kind: z.enum(FIX_KINDS),
  diff: z.string().optional(),
  edits: z.array(Edit).optional(),
});
export type FixText = z.infer<typeof FixText>;

/** Which checkout saw an error, and in which state of its files, as far as either is known. */
export const CheckoutState = z.object({ checkout: z.string().optional(), tree: z.string().optional() });
export type CheckoutState = z.infer<typeof CheckoutState>;

const envelope = {
  workspaceId: z.string(),
  projectId: z.string(),
  signature: z.string(),
  /** The signatures that earlier releases stored this event under, oldest first. */
  formerSignatures: z.array(z.string()).optional(),
  /** Under its last former signature the error had a single fix. This is that fix's time, if the event was about it. */
  formerFixAt: z.number().optional(),
  by: Person,
  at: z.number(),
  /** For an imported event: the workspace and project where it first happened, and its number there. */
  origin: z.object({ source: z.string(), seq: z.number() }).optional(),
};

/** Who causes an event, and in which project. */
export interface Actor {
  workspaceId: string;
  projectId: string;
  by: Person;
}

export const Sighted = z.object({
  ...envelope,
  type: z.literal("sighted"),
  logId: z.string(),
  headline: z.string(),
  language: z.string().optional(),
  /** The redacted part of the output that explains the error. A later signature version signs it again. */
  text: z.string(),
  /** Where it was thrown, relative to the project. */
  file: z.string().optional(),
  reproCommand: z.string().optional(),
  expected: z.string().optional(),
  witness: CheckoutState,
  /** Whether that checkout had each stored fix. In 0.2.0 an error had one fix, and events have `presence`. */
  presences: z.array(z.object({ fixAt: z.number(), presence: z.enum(PRESENCES) })).optional(),
  presence: z.enum(PRESENCES).optional(),
  /** It got no diagnosis: `dejabug run` watched it, or it was a further failure in a `debug_error` call. */
  isFromRun: z.boolean().optional(),
  /** It was not the first failure in its text, so nobody looked for its fixes in the checkout. */
  isFurther: z.boolean().optional(),
  /** It counts against no fix: CI saw it, which is handed none, or the error is a known flake. */
  isNoReturn: z.boolean().optional(),
  filesRead: z.array(z.string()),
  engine: z.enum(ENGINES),
  rootCause: z.string().optional(),
  /** The fixes that the answer offered, by rank. */
  offered: z.array(FixText),
});
export type Sighted = z.infer<typeof Sighted>;

export const Report = z.object({
  result: z.enum(OUTCOMES),
  fixRank: z.number().optional(),
  fixKind: z.enum(FIX_KINDS).optional(),
  finalFix: z.string().optional(),
  actualFix: z.string().optional(),
  newError: z.string().optional(),
  toolFeedback: z.string().optional(),
});
export type Report = z.infer<typeof Report>;

/** What memory concluded from a report. It is stored with the report, so that a replay reaches the same result. */
export const Conclusion = z.object({
  held: FixText.optional(),
  failed: z.string().optional(),
  wrongCause: z.string().optional(),
});
export type Conclusion = z.infer<typeof Conclusion>;

export const Reported = z.object({
  ...envelope,
  type: z.literal("reported"),
  logId: z.string(),
  report: Report,
  lesson: Conclusion,
});
export type Reported = z.infer<typeof Reported>;

/** A relay watched a command fail with this error, and then pass. It may be the first that memory hears of it. */
export const Observed = z.object({
  ...envelope,
  ...Sighted.pick({ headline: true, text: true, file: true }).shape,
  type: z.literal("observed"),
  proofId: z.string(),
  logId: z.string().optional(),
  fix: FixText.extend({
    command: z.string(),
    commit: z.string().optional(),
    /** Whether the command was also run without the fix. Events from 0.2.0 lack this, and fold as they did then. */
    controlled: z.boolean().optional(),
    /** Given when it was CI that saw the failure and the pass. */
    ci: FixOrigin.optional(),
  }),
});
export type Observed = z.infer<typeof Observed>;

/** A journal session was started on this error, or one of its fixes worked or failed. It is not a sighting. */
export const Journaled = z.object({
  ...envelope,
  ...Sighted.pick({ headline: true, text: true }).shape,
  type: z.literal("journaled"),
  sessionId: z.string(),
  /** The fix's id, or empty for the session itself. */
  entryId: z.string(),
  lesson: Conclusion.optional(),
});
export type Journaled = z.infer<typeof Journaled>;

/** The tombstone of a session. Its events are deleted, and the error's record is folded again without them. */
const Unjournaled = z.object({ ...envelope, type: z.literal("unjournaled"), sessionId: z.string() });

/** Work on an error that belongs in its history, and changes nothing in its record. */
export const Activity = z.object({
  tool: z.enum(["debug_investigate", "debug_verify"]),
  rootCause: z.string().optional(),
  command: z.string().optional(),
  verdict: z.string().optional(),
  exitCode: z.number().optional(),
});
export type Activity = z.infer<typeof Activity>;

const Noted = z.object({ ...envelope, type: z.literal("noted"), activity: Activity });

/** The time of the stored fix that an event is about. Events from 0.2.0, where an error had one fix, lack it. */
const fixAt = z.number().optional();

/** A live page stopped having the error after the change that its stored fix reports. */
const Watched = z.object({ ...envelope, type: z.literal("watched"), page: z.string(), fixAt });

/**
 * A person wrote the fix themselves. It replaces the one at `fixAt`, even an observed one. It carries the error's
 * headline, so that the error survives the deletion of a session that was its only other source.
 */
export const Corrected = z.object({
  ...envelope,
  ...Sighted.pick({ headline: true, text: true }).shape,
  type: z.literal("corrected"),
  fix: FixText,
  fixAt,
});
export type Corrected = z.infer<typeof Corrected>;

/** A person said whether a fix worked. `fixAt` names it, so that a replay never judges another. */
export const Judged = z.object({ ...envelope, type: z.literal("judged"), held: z.boolean(), fixAt: z.number() });
export type Judged = z.infer<typeof Judged>;

const Retracted = z.object({ ...envelope, type: z.literal("retracted"), fixAt });

/** A person undid the retraction of the fix at `fixAt`. */
export const Restored = z.object({ ...envelope, type: z.literal("restored"), fixAt: z.number() });
export type Restored = z.infer<typeof Restored>;

/** The tombstone of an error. Every earlier event about it is deleted. */
export const Forgotten = z.object({ ...envelope, type: z.literal("forgotten"), test: TestDigests.optional() });
export type Forgotten = z.infer<typeof Forgotten>;

// CI runs without end, so each of these two holds all that is kept, and Postgres deletes the one that it follows.

/** A job ran in CI. Its signature names no error, only the place where the job is stored. */
export const Ran = z.object({ ...envelope, type: z.literal("ran"), job: Job });
export type Ran = z.infer<typeof Ran>;

/** A run in CI failed with this error, or showed something of an earlier failure. */
export const Tested = z.object({ ...envelope, type: z.literal("tested"), ci: ErrorRuns });
export type Tested = z.infer<typeof Tested>;

export const MemoryEvent = z.discriminatedUnion("type", [
  Sighted,
  Reported,
  Observed,
  Journaled,
  Unjournaled,
  Noted,
  Watched,
  Corrected,
  Judged,
  Retracted,
  Restored,
  Forgotten,
  Ran,
  Tested,
]);
export type MemoryEvent = z.infer<typeof MemoryEvent>;

export interface Numbered<Event> {
  seq: number;
  event: Event;
}
