import { Hono } from "hono";
import type { PageEnv } from "../../pages/visit.ts";

export const errorPages = new Hono<PageEnv>();
