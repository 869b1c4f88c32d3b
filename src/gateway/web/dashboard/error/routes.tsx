import { type Handler, Hono } from "hono";
import { findFixAt } from "../../../../core/memory/stored-fixes.ts";
import { readError } from "../../../services/memory/review.ts";
import type { PageEnv } from "../../pages/session.ts";
import { asMember, type Need } from "../member.tsx";
import { correct, forget, judge, retract } from "./changes.ts";
import { showFixForm, showForgetForm } from "./forms.tsx";
import { showError } from "./page.tsx";
import { findSubject, type Subject } from "./subject.ts";

const ERROR = "/errors/:project/:signature";

function onError(need: Need, answer: (subject: Subject) => Promise<Response>): Handler<PageEnv> {
  return asMember(need, async (member) => answer(await findSubject(member)));
}

export const errorPages = new Hono<PageEnv>();

errorPages.get(ERROR, onError("read", showError));
errorPages.get(
  `${ERROR}/fix`,
  onError("write", async (subject) => {
    const { record } = await readError(subject.member, subject);
    return showFixForm(subject, record, findFixAt(record, Number(subject.member.c.req.query("fix"))) ?? record.fix);
  }),
);
errorPages.get(
  `${ERROR}/forget`,
  onError("write", async (subject) => showForgetForm(subject, (await readError(subject.member, subject)).record)),
);
errorPages.post(`${ERROR}/fix`, onError("write", correct));
errorPages.post(`${ERROR}/verdict`, onError("write", judge));
errorPages.post(`${ERROR}/retract`, onError("write", retract));
errorPages.post(`${ERROR}/forget`, onError("write", forget));
