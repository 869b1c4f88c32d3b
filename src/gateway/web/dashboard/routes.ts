import { Hono } from "hono";
import { Failure } from "../../../core/failure.ts";
import { type PageEnv, visit, visitWith } from "../pages/visit.ts";
import { accountPages, disconnect } from "./account/routes.tsx";
import { activityPages } from "./activity/routes.tsx";
import { connectPages } from "./connect/routes.tsx";
import { FIX_FORM } from "./error/forms.tsx";
import { errorPages } from "./error/routes.tsx";
import { errorsPages } from "./errors/routes.tsx";
import { overview, overviewPages } from "./overview/routes.tsx";
import { relaysPages } from "./relays/routes.tsx";
import { settingsPages } from "./settings/routes.tsx";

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

dashboard.get("/", visit, overview);
dashboard.use("/w/*", visitWith(FIX_FORM));
for (const pages of WORKSPACE_PAGES) dashboard.route("/w/:workspace", pages);
dashboard.use("/account/*", visit);
dashboard.route("/account", accountPages);
dashboard.post("/disconnect", visit, disconnect);
for (const rest of ["/w/*", "/account/*"]) {
  dashboard.use(rest, () => {
    throw new Failure("not_found", "There is no page at this address.");
  });
}
