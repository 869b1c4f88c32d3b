import { Hono } from "hono";
import type { PageEnv } from "../../pages/visit.ts";
import { auditPages } from "./audit.tsx";
import { clientsPages } from "./clients.tsx";
import { exportPages } from "./export.tsx";
import { keysPages } from "./keys.tsx";
import { members, membersPages } from "./members.tsx";
import { projectsPages } from "./projects.tsx";

export const settingsPages = new Hono<PageEnv>();

settingsPages.get("/settings", members);
settingsPages.route("/settings/members", membersPages);
settingsPages.route("/settings/clients", clientsPages);
settingsPages.route("/settings/keys", keysPages);
settingsPages.route("/settings/projects", projectsPages);
settingsPages.route("/settings/audit", auditPages);
settingsPages.route("/settings/export", exportPages);
