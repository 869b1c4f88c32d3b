ALTER TABLE "daily_counts" ADD COLUMN "handovers" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "daily_counts" ADD COLUMN "handovers_until" bigint DEFAULT 0 NOT NULL;--> statement-breakpoint
CREATE INDEX "memory_events_jobs" ON "memory_events" USING btree ("workspace_id","project_id",(event #> '{job,runs,-1,isDefault}'),(event #> '{job,runs,-1,position}')) WHERE event ->> 'type' = 'ran';--> statement-breakpoint
CREATE INDEX "memory_events_failing" ON "memory_events" USING btree ("workspace_id",(event #> '{ci,standing,failing,lastAt}')) WHERE event #> '{ci,standing,failing}' is not null;--> statement-breakpoint
CREATE INDEX "memory_events_flaky" ON "memory_events" USING btree ("workspace_id",(event #> '{ci,standing,flaky,at}')) WHERE event #> '{ci,standing,flaky}' is not null;--> statement-breakpoint
-- Fixes handed over are added with no event, so this table must itself refuse a deleted project's rows.
CREATE TRIGGER "keep_project_deleted" BEFORE INSERT ON "daily_counts" FOR EACH ROW EXECUTE FUNCTION "keep_project_deleted"();
