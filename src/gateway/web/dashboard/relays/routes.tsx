import { Hono } from "hono";
import type { Child } from "hono/jsx";
import * as z from "zod";
import { withinDeadline } from "../../../../core/deadline.ts";
import { Failure, toResult } from "../../../../core/failure.ts";
import { GLANCE_MS } from "../../../services/runtime/relays.ts";
import type { PageEnv } from "../../pages/visit.ts";
import { change } from "../change.ts";
import { asMember, type Member, may } from "../member.tsx";
import { done } from "../notice.ts";
import { Card, Empty } from "../parts/blocks.tsx";
import { parseForm } from "../parts/forms.tsx";
import { pathTo } from "../paths.ts";
import { render } from "../shell.tsx";
import { Relay, type Told } from "./relay.tsx";

/** Each is a call of its own, and a page can make only so many. */
const MAX_ASKED = 30;
const Named = z.object({ id: z.string().max(200) });

export const relaysPages = new Hono<PageEnv>();

relaysPages.get(
  "/relays",
  asMember("read", async (member) => {
    const relays = await member.tenant.hub(member.user.id, (hub) => hub.online());
    const cards = await Promise.all(
      relays.map(async (relay, at) => {
        const told = at < MAX_ASKED ? await ask(member, relay.id) : `Only the newest ${MAX_ASKED} relays are asked`;
        return { relay, told };
      }),
    );
    return render(
      member,
      { title: "Relays", section: "Relays" },
      <>
        <p class="quiet">A relay lets your agents read and debug a folder. Only you can see or use yours.</p>
        {relays.length === 0 && <Card>{none(member)}</Card>}
        {cards.map((card) => (
          <Relay member={member} {...card} />
        ))}
      </>,
    );
  }),
);

relaysPages.post(
  "/relays/disconnect",
  change("read", async (member) => {
    const { c, tenant, user } = member;
    const { id } = parseForm(Named, c);
    if (!(await tenant.hub(user.id, (hub) => hub.dismiss(id)))) {
      throw new Failure("not_found", "You have no such relay online here. It may have stopped already.");
    }
    return done(c, pathTo(member, "/relays"), "The relay is disconnected, until you start it again.");
  }),
);

async function ask({ tenant, user }: Member, id: string): Promise<Told> {
  const asking = toResult(() => tenant.relay(user.id, id, "describe_relay", {}));
  const answer = await withinDeadline(asking, GLANCE_MS);
  if (!answer) return "It did not answer in time";
  if (answer.ok) return answer.value;
  return answer.error.code === "unsupported" ? "Its version of Dejabug needs an update" : "It declined to answer";
}

function none(member: Member): Child {
  if (!may(member, "write")) return <Empty title="A viewer runs no relay">Ask an admin for the member role.</Empty>;
  return (
    <Empty title="None of your relays is online here">
      An agent on your machine starts its own. For one on the web, run <code>dejabug relay</code> in your project.{" "}
      <a href={pathTo(member, "/connect")}>See the steps</a>.
    </Empty>
  );
}
