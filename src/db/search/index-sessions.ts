import { type SQL, sql } from "drizzle-orm";
import { type CommandRow, type FixRow, STATUSES, type StoredSession } from "../../core/journal/rows.ts";
import { FIELD_WORDS, type Field, splitEntries, splitSession } from "../../core/search/fields.ts";
import { type Database, preferIndexOrder, type Statement } from "../transaction.ts";
import { fieldSuffix, Lexemes } from "./lexemes.ts";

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
  const lexemes = new Lexemes(workspaceId, "session");
  const entries = groupBySession(fixes, commands);
  const rows = sessions.map((session) => {
    const { own, error_words } = buildSessionLexemes(lexemes, session);
    const added = Object.values(buildEntryLexemes(lexemes, entries.get(session.id) ?? { fixes: [], commands: [] }));
    entries.delete(session.id);
    return { id: session.id, created_at: session.created_at, error_words, words: [own, ...added].join(" ") };
  });
  const entryWords = sql`array(
    select word from unnest(tsvector_to_array(search_index.words)) word
    where right(word, 2) in (${fieldSuffix("fix")}, ${fieldSuffix("output")}) or word = ${lexemes.flag("fixed")}
  )`;
  const upsert = sql`
    insert into search_index (workspace_id, kind, id, session_id, listed_at, error_words, words)
    select ${workspaceId}, 'session', id, id, created_at, error_words, array_to_tsvector(${splitLexemes(sql`words`)})
    from json_to_recordset(${JSON.stringify(rows)}) given (id text, created_at bigint, error_words int, words text)
    on conflict (workspace_id, session_id) where session_id is not null do update set
      listed_at = excluded.listed_at, error_words = excluded.error_words,
      words = excluded.words || array_to_tsvector(${entryWords})`;
  return [...(rows.length > 0 ? [db.execute(upsert)] : []), ...addEntries(db, workspaceId, entries)];
}

function addEntries(db: Database, workspaceId: string, entries: Map<string, Entries>): Statement[] {
  if (entries.size === 0) return [];
  const lexemes = new Lexemes(workspaceId, "session");
  const rows = [...entries].map(([id, own]) => ({ id, ...buildEntryLexemes(lexemes, own) }));
  const statuses = Object.fromEntries(STATUSES.map((status) => [status, lexemes.flag(status)]));
  const selectNewWords = (field: Field): SQL => sql`array(
    select word from unnest(${splitLexemes(sql`given.${sql.identifier(field)}`)}) with ordinality new (word, place)
    where word not in (select unnest(tsvector_to_array(words))) order by place
    limit (
      select greatest(${FIELD_WORDS} - count(*), 0) from unnest(tsvector_to_array(words)) word
      where right(word, 2) = ${fieldSuffix(field)}
    )
  )`;
  // A fix that worked has just resolved its session.
  const status = sql`${JSON.stringify(statuses)}::json ->> (
    select status from journal_sessions s where s.workspace_id = ${workspaceId} and s.id >= given.id order by s.id limit 1
  )`;
  // Through `on conflict`, each row is found by its key. A join would be planned from statistics that are stale in an import.
  return [
    preferIndexOrder(db),
    db.execute(sql`
      insert into search_index (workspace_id, kind, id, session_id, listed_at, words)
      select workspace_id, kind, session_id, session_id, listed_at,
        ts_delete(words, ${sql.param(Object.values(statuses))}::text[]) || array_to_tsvector(
          ${selectNewWords("fix")} || ${selectNewWords("output")} || ${splitLexemes(sql`given.facts`)} || (${status})
        )
      from json_to_recordset(${JSON.stringify(rows)}) given (id text, fix text, output text, facts text),
        lateral (
          select * from search_index where workspace_id = ${workspaceId} and session_id >= given.id
          order by session_id limit 1 for update
        ) old
      where old.session_id = given.id
      on conflict (workspace_id, session_id) where session_id is not null do update set words = excluded.words`),
  ];
}

/** Lexemes are sent as one text, with spaces between them. */
const splitLexemes = (text: SQL): SQL => sql`array_remove(string_to_array(${text}, ' '), '')`;

function groupBySession(fixes: FixRow[], commands: CommandRow[]): Map<string, Entries> {
  const entries = new Map<string, Entries>();
  for (const { session_id } of [...fixes, ...commands]) entries.set(session_id, { fixes: [], commands: [] });
  for (const fix of fixes) entries.get(fix.session_id)?.fixes.push(fix);
  for (const command of commands) entries.get(command.session_id)?.commands.push(command);
  return entries;
}

function buildSessionLexemes(lexemes: Lexemes, session: StoredSession): { own: string; error_words: number } {
  const { project_id: projectId, status, language, framework, chain } = session;
  const words = splitSession(session);
  const own = [
    ...(["title", "error", "body"] as const).flatMap((field) => lexemes.words(words[field], field)),
    ...lexemes.facts({ projectId, status, language, framework }),
    ...(words.message.length > 0 ? [lexemes.sameError(words.message)] : []),
    ...(chain ? [lexemes.flag("chained")] : []),
  ];
  return { own: own.join(" "), error_words: words.message.length };
}

function buildEntryLexemes(lexemes: Lexemes, { fixes, commands }: Entries): Record<"fix" | "output" | "facts", string> {
  const { fix, output } = splitEntries(fixes, commands);
  return {
    fix: lexemes.words(fix, "fix").join(" "),
    output: lexemes.words(output, "output").join(" "),
    facts: fixes.some(({ worked }) => worked) ? lexemes.flag("fixed") : "",
  };
}
