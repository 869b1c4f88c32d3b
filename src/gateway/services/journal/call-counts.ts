const MAX_COUNTS = 10_000;

// Counted in this Worker's memory only, since storing them would turn every search into a write.
const counts = new Map<string, number>();

export function countCall(workspaceId: string, tool: string): void {
  if (counts.size >= MAX_COUNTS) counts.clear();
  counts.set(`${workspaceId} ${tool}`, getCallCount(workspaceId, tool) + 1);
}

export function getCallCount(workspaceId: string, tool: string): number {
  return counts.get(`${workspaceId} ${tool}`) ?? 0;
}
