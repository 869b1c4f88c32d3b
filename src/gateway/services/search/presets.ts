import { Failure } from "../../../core/failure.ts";
import { MAX_PRESETS, type PresetRow } from "../../../core/journal/rows.ts";
import { countPresets, deletePreset, listPresets, savePreset } from "../../../db/journal/presets.ts";
import { type Caller, journalFor } from "../caller.ts";

export async function requirePreset(caller: Caller, name: string): Promise<PresetRow> {
  const [preset] = await listPresets(journalFor(caller), name);
  if (!preset) throw presetNotFound();
  return preset;
}

/** One page, with the number that the workspace has. */
export async function readPresets(caller: Caller, offset: number): Promise<{ count: number; presets: PresetRow[] }> {
  const journal = journalFor(caller);
  const [count, presets] = await Promise.all([countPresets(journal), listPresets(journal, undefined, offset)]);
  return { count, presets };
}

export async function storePreset(caller: Caller, preset: Omit<PresetRow, `${string}_at`>): Promise<PresetRow> {
  const journal = journalFor(caller);
  if ((await countPresets(journal)) >= MAX_PRESETS && (await listPresets(journal, preset.name)).length === 0) {
    throw new Failure("limit_reached", `A workspace can have ${MAX_PRESETS} presets. Remove one first.`);
  }
  const now = Date.now();
  return savePreset(journal, { ...preset, created_at: now, updated_at: now });
}

export async function removePreset(caller: Caller, name: string): Promise<void> {
  if (!(await deletePreset(journalFor(caller), name))) throw presetNotFound();
}

function presetNotFound(): Failure {
  return new Failure("PRESET_NOT_FOUND", "No preset has that name. list_search_presets gives the names.");
}
