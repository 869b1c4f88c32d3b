import type { Client } from "@modelcontextprotocol/client";
import { tokensOf } from "../../../test/support/jobs.ts";

export interface Answer {
  text: string;
  structured: unknown;
  tokens: number;
}

export type Call = (name: string, args: Record<string, unknown>) => Promise<Answer>;

/** What it cost to look for a job's value. */
export interface Attempt {
  calls: number;
  tokens: number;
  ms: number;
  /** Absent when the value was shown. */
  failure?: string;
}

export const CLIENT_INFO = { name: "bench", version: "1" };

/** Both servers are called and counted by this one function. */
export function caller(client: Client, signal: AbortSignal): Call {
  return async (name, args) => {
    // The client leaves a listener on the signal that it is given, so each call gets its own.
    const result = await client.callTool({ name, arguments: args }, { signal: AbortSignal.any([signal]) });
    const text = result.content.map((part) => (part.type === "text" ? part.text : "")).join("\n");
    if (result.isError) throw new Error(text);
    const structured = result.structuredContent;
    return { text, structured, tokens: tokensOf({ content: [{ text }], structuredContent: structured }) };
  };
}

export function costOf(answers: Answer[]): Pick<Attempt, "calls" | "tokens"> {
  return { calls: answers.length, tokens: answers.reduce((sum, { tokens }) => sum + tokens, 0) };
}
