import { Hono } from "hono";
import { Failure } from "../../core/failure.ts";
import { showFeedback, showLog, showLogs } from "./dashboard/activity/logs.tsx";
import { showOverview } from "./dashboard/activity/overview.tsx";
import { showPatterns } from "./dashboard/activity/patterns.tsx";
import { showSession, showSessions } from "./dashboard/activity/sessions.tsx";
import { showCi } from "./dashboard/ci/page.tsx";
import { showConnect } from "./dashboard/connect.tsx";
import * as edit from "./dashboard/error/edit.tsx";
import { showError } from "./dashboard/error/page.tsx";
import { onError } from "./dashboard/error/subject.ts";
import { showErrors } from "./dashboard/error-list.tsx";
import { asMember, handleChange } from "./dashboard/member.tsx";
import { disconnectOwnRelay, showRelays } from "./dashboard/relays.tsx";
import * as account from "./dashboard/settings/account.tsx";
import { showAuditTrail } from "./dashboard/settings/audit.tsx";
import { revokeClient, showClients } from "./dashboard/settings/clients.tsx";
import { deleteConfirmedTeam, showTeamDeletion } from "./dashboard/settings/delete-team.tsx";
import { downloadBackup, showExport } from "./dashboard/settings/export.tsx";
import { addKey, revokeKey, showKeys } from "./dashboard/settings/keys.tsx";
import * as members from "./dashboard/settings/members.tsx";
import { deleteConfirmed, showConfirmation, showProjects } from "./dashboard/settings/projects.tsx";
import { type PageEnv, preparePage, preparePageWith } from "./pages/session.ts";

const ERROR = "/errors/:project/:signature";

/** Every page of a workspace, with what a member's role must allow. */
const workspace = new Hono<PageEnv>();

workspace.get("/", asMember("read", showOverview));
workspace.get("/connect", asMember("read", showConnect));

workspace.get("/errors", asMember("read", showErrors));
workspace.get(ERROR, onError("read", showError));
workspace.get(`${ERROR}/fix`, onError("write", edit.showCorrection));
workspace.get(`${ERROR}/forget`, onError("write", edit.showForgetForm));
workspace.post(`${ERROR}/fix`, onError("write", edit.correct));
workspace.post(`${ERROR}/verdict`, onError("write", edit.judge));
workspace.post(`${ERROR}/retract`, onError("write", edit.retract));
workspace.post(`${ERROR}/restore`, onError("write", edit.restore));
workspace.post(`${ERROR}/forget`, onError("write", edit.forget));

workspace.get("/ci", asMember("read", showCi));

workspace.get("/logs", asMember("read", showLogs));
workspace.get("/logs/:id", asMember("read", showLog));
workspace.get("/sessions", asMember("read", showSessions));
workspace.get("/sessions/:id", asMember("read", showSession));
workspace.get("/feedback", asMember("read", showFeedback));
workspace.get("/patterns", asMember("read", showPatterns));

workspace.get("/relays", asMember("read", showRelays));
workspace.post("/relays/disconnect", handleChange("read", disconnectOwnRelay));

workspace.get("/settings", asMember("read", members.showMembers));
workspace.get("/settings/members", asMember("read", members.showMembers));
workspace.post("/settings/members", handleChange("manage", members.invite, members.showMembers));
workspace.post("/settings/members/withdraw", handleChange("manage", members.withdraw));
workspace.post("/settings/members/role", handleChange("manage", members.changeRole));
workspace.post("/settings/members/remove", handleChange("manage", members.remove));
workspace.post("/settings/members/leave", handleChange("read", members.leave));
workspace.get("/settings/clients", asMember("read", showClients));
workspace.post("/settings/clients/revoke", handleChange("read", revokeClient));
workspace.get("/settings/keys", asMember("read", showKeys));
workspace.post("/settings/keys", handleChange("read", addKey, showKeys));
workspace.post("/settings/keys/revoke", handleChange("read", revokeKey));
workspace.get("/settings/projects", asMember("read", showProjects));
workspace.get("/settings/projects/:project/delete", asMember("manage", showConfirmation));
workspace.post("/settings/projects/:project/delete", handleChange("manage", deleteConfirmed, showConfirmation));
workspace.get("/settings/audit", asMember("manage", showAuditTrail));
workspace.get("/settings/export", asMember("manage", showExport));
workspace.post("/settings/export", handleChange("manage", downloadBackup));

export const dashboard = new Hono<PageEnv>();

dashboard.get("/", preparePage, asMember("read", showOverview));
dashboard.use("/w/*", preparePageWith(edit.FIX_FORM));
dashboard.route("/w/:workspace", workspace);

dashboard.use("/account/*", preparePage);
dashboard.get("/account", asMember("read", account.showAccount));
dashboard.post("/account", handleChange("read", account.addTeam, account.showAccount));
dashboard.get("/account/delete", asMember("read", account.showDeletion));
dashboard.post("/account/delete", handleChange("read", account.deleteOwnAccount, account.showDeletion));
dashboard.get("/account/teams/:id/delete", asMember("read", showTeamDeletion));
dashboard.post("/account/teams/:id/delete", handleChange("read", deleteConfirmedTeam, showTeamDeletion));
dashboard.post("/disconnect", preparePage, handleChange("read", account.disconnectAnyClient));

for (const rest of ["/w/*", "/account/*"]) {
  dashboard.use(rest, () => {
    throw new Failure("not_found", "There is no page at this address.");
  });
}
