/** With this few items, removing each pair is tried too: two edits may need each other while the fix needs neither. */
const FEW = 6;

/** Proposes sets of items to remove together. */
export type Grouping<Item> = (items: Item[]) => Item[][];

/**
 * Delta debugging: finds a subset that still works and from which no single item can be removed. The full set must
 * work, and the empty set must not. Groups are removed by halves, so k needed items of n take about k log n tries.
 */
export async function shrink<Item>(
  items: Item[],
  groupings: Grouping<Item>[],
  works: (subset: Item[]) => Promise<boolean>,
): Promise<Item[]> {
  let kept = items;
  const remove = async (groups: Item[][]): Promise<void> => {
    const removed = new Set(groups.flat());
    const rest = kept.filter((item) => !removed.has(item));
    if (rest.length === kept.length) return;
    if (rest.length > 0 && (await works(rest))) kept = rest;
    else if (groups.length > 1) {
      await remove(groups.slice(0, groups.length >> 1));
      await remove(groups.slice(groups.length >> 1));
    }
  };

  // Taking one item away can free another, such as the function that it called.
  for (let count = Number.POSITIVE_INFINITY; kept.length < count; ) {
    count = kept.length;
    for (const group of groupings) await remove(group(kept));
    await remove(kept.map((item) => [item]));
    if (kept.length < count || count > FEW) continue;
    for (const pair of kept.flatMap((a, index, all) => all.slice(index + 1).map((b) => [a, b]))) await remove([pair]);
  }
  return kept;
}
