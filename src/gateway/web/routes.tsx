import { Hono } from "hono";
import { Failure } from "../../core/failure.ts";
import { setErrorStatus } from "../http/failures.ts";
import { OAuthError } from "../services/oauth/protocol.ts";
import { DASHBOARD_STYLE } from "./dashboard/shell.tsx";
import { dashboard } from "./dashboard-routes.ts";
import { consentPages } from "./pages/consent.tsx";
import { invitationPage } from "./pages/invitation.tsx";
import { ICON, Problem, STYLE, showPage, Unsaved } from "./pages/layout.tsx";
import { providerPages } from "./pages/provider-sign-in.ts";
import type { PageEnv } from "./pages/session.ts";
import { signInPages } from "./pages/sign-in.tsx";

const PAGES = [dashboard, signInPages, providerPages, invitationPage, consentPages];

export const pages = new Hono<PageEnv>();

for (const page of PAGES) pages.route("/", page);
for (const { path, type, text } of [STYLE, DASHBOARD_STYLE, ICON]) {
  pages.get(path, (c) => c.body(text, 200, { "Content-Type": type, "Cache-Control": "max-age=31536000, immutable" }));
}

pages.onError(async (error, c) => {
  const isOAuth = error instanceof OAuthError;
  const thrown = isOAuth ? new Failure("invalid_argument", `${error.code}: ${error.message}`) : error;
  const { message } = await setErrorStatus(thrown, c);
  const content = (
    <>
      <Problem text={message} />
      <Unsaved c={c} />
      <p>
        <a href="/">Go to the dashboard</a>
      </p>
    </>
  );
  return showPage(c, isOAuth ? "This app cannot be connected" : "That did not work", content);
});
