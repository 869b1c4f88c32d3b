import { Hono } from "hono";
import type { Child } from "hono/jsx";
import * as z from "zod";
import { pathTo } from "../../../http/paths.ts";
import { disconnectRelay, listRelays } from "../../../services/relays/relays.ts";
import type { PageEnv } from "../../pages/session.ts";
import { asMember, handleChange, type Member, may } from "../member.tsx";
import { Card, Empty } from "../parts/blocks.tsx";
import { parseForm } from "../parts/forms.tsx";
import { redirectWithNotice, render } from "../shell.tsx";
import { Relay } from "./relay.tsx";

const RelayForm = z.object({ id: z.string().max(200) });

export const relaysPages = new Hono<PageEnv>();

relaysPages.get(
  "/relays",
  asMember("read", async (member) => {
    const relays = await listRelays(member);
    return render(
      member,
      { title: "Relays", section: "Relays" },
      <>
        <p class="quiet">A relay lets your agents read and debug a folder. Only you can see or use yours.</p>
        {relays.length === 0 && <Card>{explainEmpty(member)}</Card>}
        {relays.map((relay) => (
          <Relay member={member} relay={relay} />
        ))}
      </>,
    );
  }),
);

relaysPages.post(
  "/relays/disconnect",
  handleChange("read", async (member) => {
    await disconnectRelay(member, parseForm(RelayForm, member.c).id);
    return redirectWithNotice(
      member.c,
      pathTo(member, "/relays"),
      "The relay is disconnected, until you start it again.",
    );
  }),
);

function explainEmpty(member: Member): Child {
  if (!may(member, "write")) return <Empty title="A viewer runs no relay">Ask an admin for the member role.</Empty>;
  return (
    <Empty title="None of your relays is online here">
      An agent on your machine starts its own. For one on the web, run <code>dejabug relay</code> in your project.{" "}
      <a href={pathTo(member, "/connect")}>See the steps</a>.
    </Empty>
  );
}
