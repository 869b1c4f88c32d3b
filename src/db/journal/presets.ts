import { and, count, desc, eq, type SQL } from "drizzle-orm";
import type { PresetRow } from "../../core/journal/rows.ts";
import { journalPresets } from "../schema/index.ts";
import { asTenant, eqIfGiven } from "../transaction.ts";
import { PRESET } from "./rows.ts";
import type { Journal } from "./sessions.ts";

function matchName({ workspaceId }: Journal, name: string | undefined): SQL | undefined {
  return and(eq(journalPresets.workspaceId, workspaceId), eqIfGiven(journalPresets.name, name));
}

export const PRESETS_LISTED = 200;

export async function countPresets(journal: Journal): Promise<number> {
  const [[row]] = await asTenant(journal.settings, journal.workspaceId, (db) => [
    db.select({ presets: count() }).from(journalPresets).where(matchName(journal, undefined)),
  ]);
  return row?.presets ?? 0;
}

/** One page, the last changed first. With a name, only that one. */
export async function listPresets(journal: Journal, name?: string, offset = 0): Promise<PresetRow[]> {
  const [rows] = await asTenant(journal.settings, journal.workspaceId, (db) => [
    db
      .select(PRESET)
      .from(journalPresets)
      .where(matchName(journal, name))
      .orderBy(desc(journalPresets.updated_at), journalPresets.name)
      .limit(PRESETS_LISTED)
      .offset(offset),
  ]);
  return rows;
}

/** One that has the name already keeps its `created_at`. */
export async function savePreset({ settings, workspaceId }: Journal, preset: PresetRow): Promise<PresetRow> {
  const { created_at: _, ...changes } = preset;
  const [[saved = preset]] = await asTenant(settings, workspaceId, (db) => [
    db
      .insert(journalPresets)
      .values({ ...preset, workspaceId })
      .onConflictDoUpdate({ target: [journalPresets.workspaceId, journalPresets.name], set: changes })
      .returning(PRESET),
  ]);
  return saved;
}

export async function deletePreset(journal: Journal, name: string): Promise<boolean> {
  const [rows] = await asTenant(journal.settings, journal.workspaceId, (db) => [
    db.delete(journalPresets).where(matchName(journal, name)).returning({ name: journalPresets.name }),
  ]);
  return rows.length > 0;
}
