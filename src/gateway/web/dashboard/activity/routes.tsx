import { Hono } from "hono";
import type { PageEnv } from "../../pages/session.ts";
import { feedback } from "./feedback.tsx";
import { log } from "./log.tsx";
import { logs } from "./logs.tsx";
import { patterns } from "./patterns.tsx";
import { session } from "./session.tsx";
import { sessions } from "./sessions.tsx";

export const activityPages = new Hono<PageEnv>();

activityPages.get("/logs", logs);
activityPages.get("/logs/:id", log);
activityPages.get("/sessions", sessions);
activityPages.get("/sessions/:id", session);
activityPages.get("/feedback", feedback);
activityPages.get("/patterns", patterns);
