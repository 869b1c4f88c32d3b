import { RECURRING } from "../../core/insights/patterns.ts";
import type { Summary } from "../../core/insights/summary.ts";
import { wordsOf } from "../../core/journal/words.ts";
import type { MemoryState } from "../../core/memory/record.ts";
import { all, having, Lexemes, type Query } from "../journal/search-lexemes.ts";

// As in the journal, filters are lexemes beside the words, so that one index answers any mix of them.

/** Where a name's parts meet: `TypeError`, `HTTPError`, `TS2304`. */
const JOINT = /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})|(?<=\p{L})(?=\d)/gu;

export interface ErrorFilter {
  /** Each must start a word of the headline or the file, or a part of a name there. */
  words?: string[] | undefined;
  projectId?: string | undefined;
  state?: MemoryState | undefined;
  language?: string | undefined;
  /** Its fix failed, or it has none and keeps coming. */
  isRecurring?: boolean;
}

/** All but its language's, which Postgres adds from the error's last log. */
export function lexemesOf(workspaceId: string, projectId: string, summary: Summary): string[] {
  const { state, headline, file, seenCount } = summary;
  if (state === "unseen") return [];
  const lexemes = new Lexemes(workspaceId);
  const isRecurring = state === "anti_pattern" || (state === "seen" && seenCount >= RECURRING);
  const text = `${headline} ${file ?? ""}`;
  return [
    ...wordsOf(`${text} ${text.replace(JOINT, " ")}`).map((word) => lexemes.word(word, "error")),
    ...factsOf(lexemes, { projectId, state, isRecurring }),
    lexemes.fact("listed", ""),
  ];
}

/** A language's lexeme is this, followed by its name. */
export function languageMark(workspaceId: string): string {
  return new Lexemes(workspaceId).fact("language", "");
}

export function queryOf(workspaceId: string, { words = [], language, ...filter }: ErrorFilter): Query {
  const lexemes = new Lexemes(workspaceId);
  const facts = [...factsOf(lexemes, filter), ...(language ? [languageMark(workspaceId) + language] : [])];
  const parts = [...words.map((word) => lexemes.startOfWord(word)), ...facts.map(having)];
  return parts.length > 0 ? all(parts) : having(lexemes.fact("listed", ""));
}

function factsOf(lexemes: Lexemes, { projectId, state, isRecurring }: ErrorFilter): string[] {
  const facts = Object.entries({ projectId, state, recurring: isRecurring && "yes" });
  return facts.flatMap(([name, value]) => (value ? [lexemes.fact(name, value)] : []));
}
