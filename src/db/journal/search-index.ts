import { type SQL, sql } from "drizzle-orm";
import { type CommandRow, type FixRow, STATUSES, type StoredSession } from "../../core/journal/rows.ts";
import { entryTerms, FIELD_WORDS, type Field, sessionTerms } from "../../core/journal/terms.ts";
import { byIndex } from "../by-index.ts";
import type { Database, Statement } from "../transaction.ts";
import { Lexemes, suffixOf } from "./search-lexemes.ts";

interface Entries {
  fixes: FixRow[];
  commands: CommandRow[];
}

/**
 * Sets the words of the sessions' own fields. It runs after they are written, whether new or changed.
 * Give it the fixes and commands that are written with them: a session that arrives whole is then indexed only once.
 */
export function indexSessions(
  db: Database,
  workspaceId: string,
  sessions: StoredSession[],
  fixes: FixRow[] = [],
  commands: CommandRow[] = [],
): Statement[] {
  const lexemes = new Lexemes(workspaceId);
  const entries = bySession(fixes, commands);
  const rows = sessions.map((session) => {
    const { own, error_words } = ofSession(lexemes, session);
    const added = Object.values(ofEntries(lexemes, entries.get(session.id) ?? { fixes: [], commands: [] }));
    entries.delete(session.id);
    return { id: session.id, created_at: session.created_at, error_words, words: [own, ...added].join(" ") };
  });
  const ofKeptEntries = sql`array(
    select word from unnest(tsvector_to_array(journal_words.words)) word
    where right(word, 2) in (${suffixOf("fix")}, ${suffixOf("output")}) or word = ${lexemes.fixed}
  )`;
  const upsert = sql`
    insert into journal_words (workspace_id, session_id, created_at, error_words, words)
    select ${workspaceId}, id, created_at, error_words, array_to_tsvector(${listOf(sql`words`)})
    from json_to_recordset(${JSON.stringify(rows)}) given (id text, created_at bigint, error_words int, words text)
    on conflict (workspace_id, session_id) do update set
      created_at = excluded.created_at, error_words = excluded.error_words,
      words = excluded.words || array_to_tsvector(${ofKeptEntries})`;
  return [...(rows.length > 0 ? [db.execute(upsert)] : []), ...addEntries(db, workspaceId, entries)];
}

function addEntries(db: Database, workspaceId: string, entries: Map<string, Entries>): Statement[] {
  if (entries.size === 0) return [];
  const lexemes = new Lexemes(workspaceId);
  const rows = [...entries].map(([id, ofOne]) => ({ id, ...ofEntries(lexemes, ofOne) }));
  const statuses = Object.fromEntries(STATUSES.map((status) => [status, lexemes.status(status)]));
  const asRoomAllows = (field: Field): SQL => sql`array(
    select word from unnest(${listOf(sql`given.${sql.identifier(field)}`)}) with ordinality new (word, place)
    where word not in (select unnest(tsvector_to_array(words))) order by place
    limit (
      select greatest(${FIELD_WORDS} - count(*), 0) from unnest(tsvector_to_array(words)) word
      where right(word, 2) = ${suffixOf(field)}
    )
  )`;
  // A fix that worked has just resolved its session.
  const status = sql`${JSON.stringify(statuses)}::json ->> (
    select status from journal_sessions s where s.workspace_id = ${workspaceId} and s.id >= given.id order by s.id limit 1
  )`;
  // Through `on conflict`, each row is found by its key. A join would be planned from statistics that an import outruns.
  return [
    byIndex(db),
    db.execute(sql`
      insert into journal_words (workspace_id, session_id, created_at, error_words, words)
      select workspace_id, session_id, created_at, error_words,
        ts_delete(words, ${sql.param(Object.values(statuses))}::text[]) || array_to_tsvector(
          ${asRoomAllows("fix")} || ${asRoomAllows("output")} || ${listOf(sql`given.facts`)} || (${status})
        )
      from json_to_recordset(${JSON.stringify(rows)}) given (id text, fix text, output text, facts text),
        lateral (
          select * from journal_words where workspace_id = ${workspaceId} and session_id >= given.id
          order by session_id limit 1 for update
        ) old
      where old.session_id = given.id
      on conflict (workspace_id, session_id) do update set words = excluded.words`),
  ];
}

/** Lexemes travel with spaces between them. */
const listOf = (text: SQL): SQL => sql`array_remove(string_to_array(${text}, ' '), '')`;

function bySession(fixes: FixRow[], commands: CommandRow[]): Map<string, Entries> {
  const entries = new Map<string, Entries>();
  for (const { session_id } of [...fixes, ...commands]) entries.set(session_id, { fixes: [], commands: [] });
  for (const fix of fixes) entries.get(fix.session_id)?.fixes.push(fix);
  for (const command of commands) entries.get(command.session_id)?.commands.push(command);
  return entries;
}

function ofSession(lexemes: Lexemes, session: StoredSession): { own: string; error_words: number } {
  const { project_id: projectId, status, language, framework, chain } = session;
  const terms = sessionTerms(session);
  const own = [
    ...(["title", "error", "body"] as const).flatMap((field) => terms[field].map((term) => lexemes.word(term, field))),
    ...lexemes.filter({ projectId, status, language: language ?? undefined, framework: framework ?? undefined }),
    ...(terms.message.length > 0 ? [lexemes.sameError(terms.message)] : []),
    ...(chain ? [lexemes.chained] : []),
  ];
  return { own: own.join(" "), error_words: terms.message.length };
}

function ofEntries(lexemes: Lexemes, { fixes, commands }: Entries): Record<"fix" | "output" | "facts", string> {
  const terms = entryTerms(fixes, commands);
  const of = (field: "fix" | "output"): string => terms[field].map((term) => lexemes.word(term, field)).join(" ");
  return { fix: of("fix"), output: of("output"), facts: fixes.some(({ worked }) => worked) ? lexemes.fixed : "" };
}
