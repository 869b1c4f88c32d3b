-- Forgetting an error deletes what was stored about it.
GRANT DELETE ON "memory_events", "debug_logs", "outcomes" TO "dejabug_tenant";
