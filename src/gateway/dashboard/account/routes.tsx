import { Hono } from "hono";
import type { PageEnv } from "../../pages/visit.ts";

export const accountPages = new Hono<PageEnv>();
