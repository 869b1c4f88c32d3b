import { Hono } from "hono";
import type { PageEnv } from "../../pages/visit.ts";
import { asMember } from "../member.tsx";
import { render } from "../shell.tsx";
import { Connect } from "./connect.tsx";

export const connectPages = new Hono<PageEnv>();

connectPages.get(
  "/connect",
  asMember("read", (member) => render(member, { title: "Connect", section: "Overview" }, <Connect member={member} />)),
);
