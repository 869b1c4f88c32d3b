import { Hono } from "hono";
import type { PageEnv } from "../../pages/visit.ts";

export const connectPages = new Hono<PageEnv>();
