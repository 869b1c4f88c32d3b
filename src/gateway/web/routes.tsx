import { Hono } from "hono";
import { accepts } from "hono/accepts";
import { Failure } from "../../core/failure.ts";
import { setErrorStatus } from "../http/failures.ts";
import { OAuthError } from "../services/oauth/protocol.ts";
import { DASHBOARD_STYLE } from "./dashboard/shell.tsx";
import { dashboard } from "./dashboard-routes.ts";
import { consentPages, explainBadRequest } from "./pages/consent.tsx";
import { invitationPage } from "./pages/invitation.tsx";
import { ICON, Problem, STYLE, showPage, Unsaved } from "./pages/layout.tsx";
import { passwordPages } from "./pages/password.tsx";
import { providerPages } from "./pages/provider-sign-in.ts";
import { type PageContext, type PageEnv, setPageHeaders } from "./pages/session.ts";
import { signInPages } from "./pages/sign-in.tsx";

const PAGES = [dashboard, signInPages, passwordPages, providerPages, invitationPage, consentPages];

export const pages = new Hono<PageEnv>();

for (const page of PAGES) pages.route("/", page);
for (const { path, type, text } of [STYLE, DASHBOARD_STYLE, ICON]) {
  pages.get(path, (c) => c.body(text, 200, { "Content-Type": type, "Cache-Control": "max-age=31536000, immutable" }));
}

/** For a path that nothing else serves. A browser gets a page, and any other client goes on to the JSON. */
export const missingPage = new Hono<PageEnv>();

missingPage.all("*", (c, next) => {
  const type = accepts(c, { header: "Accept", supports: ["application/json", "text/html"], default: "" });
  if (type !== "text/html") return next();
  setPageHeaders(c);
  throw new Failure("not_found", "There is no page at this address.");
});

for (const app of [pages, missingPage]) app.onError(showFailure);

async function showFailure(error: Error, c: PageContext): Promise<Response> {
  const isOAuth = error instanceof OAuthError;
  const thrown = isOAuth ? new Failure("invalid_argument", explainBadRequest(error)) : error;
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
}
