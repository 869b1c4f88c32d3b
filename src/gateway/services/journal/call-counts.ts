const MAX_COUNTS = 10_000;

// Kept by this instance alone, since storing them would make a write of every search.
const counts = new Map<string, number>();

export function countCall(workspaceId: string, tool: string): void {
  if (counts.size >= MAX_COUNTS) counts.clear();
  counts.set(`${workspaceId} ${tool}`, callsOf(workspaceId)(tool) + 1);
}

export function callsOf(workspaceId: string): (tool: string) => number {
  return (tool) => counts.get(`${workspaceId} ${tool}`) ?? 0;
}
