import { Hono } from "hono";
import { ACCOUNT_SCOPE } from "../../core/principal.ts";
import { placesOf } from "../../db/accounts.ts";
import { liveGrants } from "../../db/grants.ts";
import { issuersOf } from "../../db/identities.ts";
import { revokeGrant } from "../accounts/revoke.ts";
import { originOf } from "../addresses.ts";
import { providersOf } from "../sign-in/providers/index.ts";
import { Form, show } from "./layout.tsx";
import { askToSignIn, field, goTo, type PageEnv, visit } from "./visit.ts";

export const homePage = new Hono<PageEnv>();

homePage.get("/", visit, async (c) => {
  const { user } = c.var;
  if (!user) return askToSignIn(c);
  const [places, grants, issuers] = await Promise.all([
    placesOf(c.env, user.id),
    liveGrants(c.env, user.id),
    issuersOf(c.env, user.id),
  ]);
  const unlinked = providersOf(c.env).filter(({ issuer }) => !issuers.includes(issuer));

  return show(
    c,
    "Your account",
    <>
      <section>
        <p>To connect Claude, ChatGPT or your editor, add this address to it as an MCP server:</p>
        <code class="note">{originOf(c)}/mcp</code>
        <p>To set up the agents on your machine, and let them read your code, run these in your project:</p>
        <code class="note">npm i -g {originOf(c)}/dejabug.tgz</code>
        <code class="note">dejabug setup {originOf(c)}</code>
      </section>
      <section>
        <h2>Workspaces</h2>
        <ul class="rows">
          {places.map(({ name, kind, role }) => (
            <li>
              {kind === "private" ? "Private" : name} <small>{kind === "private" ? "only you" : role}</small>
            </li>
          ))}
        </ul>
      </section>
      <section>
        <h2>Connected clients</h2>
        {grants.length === 0 && <p class="quiet">None yet.</p>}
        <ul class="rows">
          {grants.map(({ id, client, workspace, scopes, createdAt }) => (
            <li>
              <span>
                {client}
                <small>
                  {scopes.includes(ACCOUNT_SCOPE) ? "all workspaces" : workspace}, since{" "}
                  {createdAt.toISOString().slice(0, 10)}
                </small>
              </span>
              <Form c={c} action="/disconnect" hidden={{ id }}>
                <button type="submit" class="link" aria-label={`Disconnect ${client}`}>
                  Disconnect
                </button>
              </Form>
            </li>
          ))}
        </ul>
      </section>
      {unlinked.map(({ id, name }) => (
        <Form c={c} action={`/sign-in/${id}`} hidden={{ link: "yes", next: "/" }}>
          <button type="submit">Link {name}, to sign in with it</button>
        </Form>
      ))}
    </>,
  );
});

homePage.post("/disconnect", visit, async (c) => {
  const { user } = c.var;
  const grant = user && (await liveGrants(c.env, user.id)).find(({ id }) => id === field(c, "id"));
  if (grant) await revokeGrant(c.env, grant, { actor: user.email });
  return goTo(c, "/");
});
