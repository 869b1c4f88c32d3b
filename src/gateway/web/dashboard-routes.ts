import { Hono } from "hono";
import { Failure } from "../../core/failure.ts";
import { accountPages, disconnect } from "./dashboard/account/routes.tsx";
import { activityPages } from "./dashboard/activity/routes.tsx";
import { connectPages } from "./dashboard/connect/connect.tsx";
import { FIX_FORM } from "./dashboard/error/forms.tsx";
import { errorPages } from "./dashboard/error/routes.tsx";
import { errorsPages } from "./dashboard/errors/routes.tsx";
import { overview, overviewPages } from "./dashboard/overview/routes.tsx";
import { relaysPages } from "./dashboard/relays/routes.tsx";
import { auditPages } from "./dashboard/settings/audit.tsx";
import { clientsPages } from "./dashboard/settings/clients.tsx";
import { exportPages } from "./dashboard/settings/export.tsx";
import { keysPages } from "./dashboard/settings/keys.tsx";
import { membersPage, membersPages } from "./dashboard/settings/members.tsx";
import { projectsPages } from "./dashboard/settings/projects.tsx";
import { type PageEnv, preparePage, preparePageWith } from "./pages/session.ts";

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
