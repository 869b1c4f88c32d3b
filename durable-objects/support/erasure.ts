import { migrate } from "./sqlite.ts";

const KEY = "erased";

/** Replaces an object's database with an empty one that is marked as erased, so that a call still under way stores nothing. */
export function erase(ctx: DurableObjectState, migrations: readonly string[], then?: () => void): Promise<void> {
  return ctx.blockConcurrencyWhile(async () => {
    if (isErased(ctx.storage)) return;
    await ctx.storage.deleteAll();
    migrate(ctx.storage, migrations);
    ctx.storage.kv.put(KEY, true);
    then?.();
  });
}

export function isErased(storage: DurableObjectStorage): boolean {
  return storage.kv.get(KEY) === true;
}
