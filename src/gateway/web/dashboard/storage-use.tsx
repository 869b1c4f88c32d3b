import type { FC } from "hono/jsx";
import { percent } from "../../../core/journal/stats.ts";
import { formatSize, isStorageFull, parseSize, type StorageUsage } from "../../../core/limits.ts";
import { Badge } from "./components.tsx";

export const StorageUse: FC<{ storage: StorageUsage }> = ({ storage }) => {
  const { used_bytes: own, other_teams_bytes: others } = storage;
  const [limit, isFull] = [parseSize(storage.limit), isStorageFull(storage)];
  const isLimited = Number.isFinite(limit);
  return (
    <div class="use">
      <p class="line apart">
        <span>Storage {isFull && <Badge tone="bad">Limit reached</Badge>}</span>{" "}
        <span>
          <strong>{formatSize(own + others)}</strong>{" "}
          {isLimited ? `of ${formatSize(limit)}` : <small>with no limit</small>}
        </span>
      </p>
      {isLimited && (
        <svg class="gauge" width="100%" height="6" aria-hidden="true">
          <rect width={`${isFull ? 100 : percent(own + others, limit)}%`} height="6" />
        </svg>
      )}
      {others > 0 && <p class="quiet">{formatSize(others)} of that is in other teams that the same user made.</p>}
      {isFull && (
        <p class="quiet">
          Nothing new is stored. Delete projects, errors or sessions, or ask the gateway's operator for more room.
        </p>
      )}
    </div>
  );
};
