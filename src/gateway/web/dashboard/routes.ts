import { Hono } from "hono";
import { Failure } from "../../../core/failure.ts";
import { type PageEnv, preparePage, preparePageWith } from "../pages/visit.ts";
import { accountPages, disconnect } from "./account/routes.tsx";
import { activityPages } from "./activity/routes.tsx";
import { connectPages } from "./connect/connect.tsx";
import { FIX_FORM } from "./error/forms.tsx";
import { errorPages } from "./error/routes.tsx";
import { errorsPages } from "./errors/routes.tsx";
import { overview, overviewPages } from "./overview/routes.tsx";
import { relaysPages } from "./relays/routes.tsx";
import { auditPages } from "./settings/audit.tsx";
import { clientsPages } from "./settings/clients.tsx";
import { exportPages } from "./settings/export.tsx";
import { keysPages } from "./settings/keys.tsx";
import { membersPage, membersPages } from "./settings/members.tsx";
import { projectsPages } from "./settings/projects.tsx";

const settingsPages = new Hono<PageEnv>();
settingsPages.get("/settings", membersPage);
settingsPages.route("/settings/members", membersPages);
settingsPages.route("/settings/clients", clientsPages);
settingsPages.route("/settings/keys", keysPages);
settingsPages.route("/settings/projects", projectsPages);
settingsPages.route("/settings/audit", auditPages);
settingsPages.route("/settings/export", exportPages);

const WORKSPACE_PAGES = [
  overviewPages,
  connectPages,
  errorsPages,
  errorPages,
  activityPages,
  relaysPages,
  settingsPages,
];

export const dashboard = new Hono<PageEnv>();

dashboard.get("/", preparePage, overview);
dashboard.use("/w/*", preparePageWith(FIX_FORM));
for (const pages of WORKSPACE_PAGES) dashboard.route("/w/:workspace", pages);
dashboard.use("/account/*", preparePage);
dashboard.route("/account", accountPages);
dashboard.post("/disconnect", preparePage, disconnect);
for (const rest of ["/w/*", "/account/*"]) {
  dashboard.use(rest, () => {
    throw new Failure("not_found", "There is no page at this address.");
  });
}
