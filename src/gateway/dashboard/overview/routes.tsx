import { Hono } from "hono";
import type { PageEnv } from "../../pages/visit.ts";
import { Connect } from "../connect/connect.tsx";
import { asMember } from "../member.tsx";
import { render } from "../shell.tsx";

export const overviewPages = new Hono<PageEnv>();

export const overview = asMember("read", (member) =>
  render(member, { title: "Overview", section: "Overview" }, <Connect member={member} />),
);

overviewPages.get("/", overview);
