DROP FUNCTION "journal_sample", "journal_walk", "journal_some", "journal_newest", "journal_briefest", "journal_scores", "journal_search", "journal_known", "journal_closest", "list_errors";--> statement-breakpoint
DROP POLICY "search" ON "error_summaries";--> statement-breakpoint
ALTER TABLE "journal_words" DISABLE ROW LEVEL SECURITY;--> statement-breakpoint
DROP POLICY "tenant" ON "journal_words" CASCADE;--> statement-breakpoint
DROP TABLE "journal_words" CASCADE;--> statement-breakpoint
DROP INDEX "error_summaries_by_age";--> statement-breakpoint
DROP INDEX "error_summaries_by_count";--> statement-breakpoint
DROP INDEX "error_summaries_by_word";--> statement-breakpoint
ALTER TABLE "error_summaries" DROP COLUMN "words";
