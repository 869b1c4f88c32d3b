import { Failure } from "../../../core/failure.ts";
import { listWorkspaces } from "../../services/accounts/teams.ts";
import { actOnce, type FormAnswer } from "../../services/forms/sent-forms.ts";
import { findSessionUser } from "../../services/sign-in/sessions.ts";
import type { PageContext } from "./session.ts";

/** A hidden field that is random each time that a form is shown. */
export const FORM_ID = "form_id";

const SENT_ALREADY = "This form was sent before, so nothing was done this time. Open its page again to start afresh.";

/**
 * Lets `serve` answer a form. The same form with the same fields, from a double click or a reload, gets that answer
 * again, with its cookies, and does nothing. `sentWith` is the request's session cookie.
 */
export async function sendOnce(
  c: PageContext,
  sentWith: string | undefined,
  serve: () => Promise<undefined>,
): Promise<Response | undefined> {
  if (!c.var.form.has(FORM_ID)) return serve();
  const content = JSON.stringify([c.req.path, new URL(c.req.url).search, [...c.var.form]]);
  const sending = actOnce(c.env, content, () => serve().then(() => readAnswer(c, sentWith)));
  // A second click makes the browser hang up on the first, which would stop it halfway.
  c.executionCtx.waitUntil(sending.catch(() => {}));

  const repeat = await sending;
  if (!repeat) return undefined;
  const { earlier } = repeat;
  if (!earlier || !(await maySeeAgain(c, earlier, sentWith))) throw new Failure("forbidden", SENT_ALREADY);
  return new Response(earlier.body, earlier);
}

/** Undefined for a refusal, which may pass next time, and for a download, which is too large to keep. */
async function readAnswer({ res, var: left }: PageContext, sentWith?: string): Promise<FormAnswer | undefined> {
  const { status, headers } = res;
  if (status >= 400 || headers.has("Content-Disposition")) return undefined;
  // A redirect shows nothing of a workspace, and follows leaving or deleting one.
  const shownTo = headers.has("Location") ? undefined : left.workspace;
  return { status, headers: [...headers], body: await res.clone().text(), sentWith, session: left.session, shownTo };
}

/** Only the browser that sent the form, whether or not it got the new cookie, and only while its access is the same. */
async function maySeeAgain({ env }: PageContext, earlier: FormAnswer, cookie: string | undefined): Promise<boolean> {
  const { sentWith, session, shownTo } = earlier;
  if (cookie !== sentWith && cookie !== session) return false;
  if (!session) return true;
  const user = await findSessionUser(env, session);
  if (!user || !shownTo) return user !== undefined;
  return (await listWorkspaces({ env, user })).some(({ id, role }) => id === shownTo.id && role === shownTo.role);
}
