import { Failure } from "../../core/failure.ts";
import { selfCommand } from "../installation.ts";

/** A fault stops something from working, or exposes a key. A warning may be the user's choice. */
export interface Finding {
  level: "ok" | "warning" | "fault";
  subject: string;
  message: string;
  remedy?: string;
}

export const ok = (subject: string, message: string): Finding => ({ level: "ok", subject, message });

export function warning(subject: string, message: string, remedy: string): Finding {
  return { level: "warning", subject, message, remedy };
}

export function fault(subject: string, message: string, remedy: string): Finding {
  return { level: "fault", subject, message, remedy };
}

export function suggestCommand(args: string): string {
  return `Run \`${selfCommand()} ${args}\`.`;
}

/** For `catch`: turns an expected failure into a finding. */
export function asFault(subject: string, remedy: string, prefix = ""): (error: unknown) => Finding[] {
  return (error) => {
    if (!(error instanceof Failure)) throw error;
    return [fault(subject, prefix + error.message, remedy)];
  };
}
