import { cookie, type PageContext, redirectTo } from "../pages/visit.ts";

const NOTICE = "dejabug_notice";
const NOTICE_SECONDS = 30;

/** Redirects to `path`, which shows the notice. It travels in a cookie, since anyone could put words in a link. */
export function done(c: PageContext, path: string, notice: string): Response {
  cookie(c, NOTICE).set(notice, NOTICE_SECONDS);
  return redirectTo(c, path);
}

export function takeNotice(c: PageContext): string | undefined {
  const notice = cookie(c, NOTICE).get();
  if (notice) cookie(c, NOTICE).clear();
  return notice;
}
