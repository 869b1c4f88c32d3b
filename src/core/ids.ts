import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";

export const ID_DIGITS = 20;

export function randomHex(digits: number): string {
  return bytesToHex(randomBytes(digits / 2));
}

export function newId(kind: "usr" | "ws" | "key" | "prj" | "grt" | "app"): string {
  return `${kind}_${randomHex(ID_DIGITS)}`;
}

const PROJECT_ID = new RegExp(`^prj_[0-9a-f]{${ID_DIGITS}}$`);
const LOG_ID = new RegExp(`^log_([0-9a-f]{${ID_DIGITS}})[0-9a-f]{16}$`);

export function isGrantId(text: string): boolean {
  return text.startsWith("grt_");
}

export function isProjectId(text: string): boolean {
  return PROJECT_ID.test(text);
}

/** A log's id carries its project's, so a report finds its object without asking Postgres. */
export function newLogId(projectId: string): string {
  return `log_${projectId.slice("prj_".length)}${randomHex(16)}`;
}

/** The id that a log has once it is restored into another project. */
export function rebaseLogId(logId: string, projectId: string): string {
  return `log_${projectId.slice("prj_".length)}${logId.slice(-16)}`;
}

export function parseLogProjectId(logId: string): string | undefined {
  const digits = LOG_ID.exec(logId)?.[1];
  return digits && `prj_${digits}`;
}

/** A session stands for one error, so its id is that error's signature, and nothing need be stored. */
export function toSessionId(signature: string): string {
  return `ses_${signature.replace(":", "_")}`;
}

export function parseSessionSignature(sessionId: string): string | undefined {
  return /^ses_(v\d{1,3}_(?:weak-)?[0-9a-f]{32})$/.exec(sessionId)?.[1]?.replace("_", ":");
}
