import * as z from "zod";
import { CHARS, STATUSES, storedText } from "../../../../core/journal/rows.ts";
import { FIXES_IN_HIT } from "../../../services/search/sessions.ts";
import { SessionFields } from "./shared.ts";

const label = storedText(CHARS.label).optional();

export const filters = { language: label, framework: label, status: z.enum(STATUSES).optional() };

export const offset = z.int().min(0).max(1e9).default(0);

export const HitFields = SessionFields.extend({
  fixes: SessionFields.shape.fixes.describe(`Up to ${FIXES_IN_HIT}: those that worked, then the latest.`),
  commands: SessionFields.shape.commands.describe("Left empty. get_session has them."),
});
