import { Hono } from "hono";
import { AuthorizationResponseError, ResponseBodyError } from "oauth4webapi";
import * as z from "zod";
import { Failure, getErrorMessage } from "../../../core/failure.ts";
import { randomHex } from "../../../core/ids.ts";
import { parseJson } from "../../../core/json.ts";
import { shorten } from "../../../core/text/printable.ts";
import { getGatewayOrigin } from "../../http/addresses.ts";
import { seal, secretsMatch } from "../../services/auth/seal.ts";
import { findOwnAccount, linkAccount, matchAccount } from "../../services/sign-in/match-account.ts";
import { createPasswordLink } from "../../services/sign-in/password-links.ts";
import { listProviders } from "../../services/sign-in/providers/index.ts";
import type { Attempt, Provider } from "../../services/sign-in/providers/provider.ts";
import { cookie, type PageContext, type PageEnv, preparePage, readField, redirectTo } from "./session.ts";
import { FORGOT_PATH, signInAndRemember } from "./sign-in.tsx";

const ATTEMPT = "dejabug_attempt";
/** A cookie of its own, because the address of an authorization request can fill a whole cookie. */
const NEXT = "dejabug_next";
const ATTEMPT_SECONDS = 15 * 60;

const AttemptCookie = z.object({ seed: z.string(), link: z.boolean() });

export const providerPages = new Hono<PageEnv>();

providerPages.post("/sign-in/:provider", preparePage, async (c) => {
  const provider = requireProvider(c);
  const started = { seed: randomHex(40), link: readField(c, "link") !== "" };
  const attempt = deriveAttempt(c, provider, started);
  const url = await provider.authorizationUrl(attempt).catch(reportProviderFailure(provider));
  cookie(c, ATTEMPT).set(JSON.stringify(started), ATTEMPT_SECONDS);
  cookie(c, NEXT).set(readField(c, "next"), ATTEMPT_SECONDS);
  return c.redirect(url.href, 303);
});

providerPages.get("/sign-in/:provider/callback", preparePage, async (c) => {
  const provider = requireProvider(c);
  const callback = new URL(c.req.url).searchParams;
  const started = parseJson(AttemptCookie, cookie(c, ATTEMPT).get() ?? "");
  const attempt = started && deriveAttempt(c, provider, started);
  if (!attempt || !secretsMatch(callback.get("state") ?? "", attempt.state)) {
    throw new Failure("forbidden", "This sign-in took too long, or began in another browser. Start it again.");
  }
  const next = cookie(c, NEXT).get() ?? "/";
  for (const name of [ATTEMPT, NEXT]) cookie(c, name).clear();
  if (callback.get("error") === "access_denied") return redirectTo(c, next);

  const profile = await provider.identify(callback, attempt).catch(reportProviderFailure(provider));
  if (started.link && c.var.user) {
    await linkAccount(c.env, c.var.user, profile);
  } else if (next === FORGOT_PATH) {
    const user = await findOwnAccount(c.env, profile);
    if (!user)
      throw new Failure(
        "forbidden",
        `No account here is linked to that ${provider.name} sign-in. Go back, and try another way.`,
      );
    return redirectTo(c, (await createPasswordLink(c, user, { kind: "user", proof: { signedIn: user } })).url);
  } else {
    await signInAndRemember(c, await matchAccount(c.env, profile, /^\/invitations\/(\w+)$/.exec(next)?.[1]));
  }
  return redirectTo(c, next);
});

/** Derived from the session too, so an attempt is good only for the visitor who began it, and for what they began. */
function deriveAttempt(c: PageContext, { id }: Provider, { seed, link }: z.infer<typeof AttemptCookie>): Attempt {
  const derive = (part: string): string =>
    seal(c.env.DEJABUG_SECRET, "provider-flow", JSON.stringify([part, id, c.var.formToken, seed, link]));
  const redirectUri = `${getGatewayOrigin(c)}/sign-in/${id}/callback`;
  return { redirectUri, state: derive("state"), nonce: derive("nonce"), verifier: derive("verifier") };
}

function requireProvider(c: PageContext): Provider {
  const provider = listProviders(c.env).find(({ id }) => id === c.req.param("provider"));
  if (!provider) throw new Failure("not_found", "This gateway has no such way to sign in.");
  return provider;
}

function reportProviderFailure({ name }: Provider): (error: unknown) => never {
  return (error) => {
    const isRefusal = error instanceof ResponseBodyError || error instanceof AuthorizationResponseError;
    const why = shorten(isRefusal ? error.error : getErrorMessage(error), 200);
    throw new Failure("unavailable", `Signing in with ${name} failed (${why}). Try again, or tell the operator.`);
  };
}
