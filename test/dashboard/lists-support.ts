import { expect } from "vitest";
import { digest } from "../../src/core/digest.ts";
import { transferUser } from "../journal/transfer-support.ts";
import { reported, sighted } from "../support/events.ts";

const DAY_MS = 86_400_000;

/** The rows of a page's lists, as text. */
export const rowsOf = ({ html }): string[] =>
  (html.match(/<li>.*?<\/li>/gs) ?? []).map((row) =>
    row
      .replace(/<[^>]*>/g, " ")
      .replaceAll("&#39;", "'")
      .replace(/\s+/g, " ")
      .trim(),
  );

export const nextOf = ({ html }) => /href="([^"]*)" rel="next"/.exec(html)?.[1].replaceAll("&amp;", "&");

export const errorsPage = (dev, query = {}) => dev.open(`${dev.home}/errors?${new URLSearchParams(query)}`);

/** A delivery follows its answer, so a list is read until it is as expected. */
export const listed = (dev, query = {}) =>
  expect.poll(async () => rowsOf(await errorsPage(dev, query)), { interval: 400 });
export const overviewText = (dev) => expect.poll(async () => (await dev.open(dev.home)).text, { interval: 400 });

export const matching = (...patterns: (string | RegExp)[]) => patterns.map((each) => expect.stringMatching(each));

const projectId = (name: string) => digest(name).slice(0, 20);

/**
 * Gives the workspace a past, by importing a backup. Each error was `seen` so many days ago. A `fix` is reported
 * after its first sighting, or with `ci` observed there, and is then the answer to the rest, unless `hasReturned`.
 */
export async function restore(dev, errors) {
  const now = Date.now();
  const events = errors.flatMap(
    ({ project = "shop", headline, file, language, seen = [0], fix, ci, hasReturned }, at) => {
      const signature = `v2:${digest(headline).slice(0, 32)}`;
      const lines = seen.flatMap((days: number, time: number) => {
        const logId = `log_${projectId(project)}${digest(`${at} ${time}`).slice(0, 16)}`;
        const common = { signature, logId, at: now - days * DAY_MS };
        const known =
          fix && time > 0 && (hasReturned ? { presence: "present" } : { engine: "memory", presence: "absent" });
        const sighting = sighted({ ...common, headline, language, filesRead: file ? [file] : [], ...known });
        const held = { text: fix, kind: "code" };
        const proof = { ...sighting, type: "observed", proofId: logId, fix: { ...held, command: "npm test", ci } };
        return fix && time === 0 ? [sighting, ci ? proof : reported({ held }, common)] : [sighting];
      });
      return lines.map((event) => ({ kind: "event", project_id: `prj_${projectId(project)}`, event }));
    },
  );
  for (const [seq, { event }] of events.entries()) event.origin = { source: "elsewhere", seq };
  const projects = [...new Set(errors.map(({ project = "shop" }) => project))].map((name: string) => ({
    kind: "project",
    id: `prj_${projectId(name)}`,
    name,
    aliases: [`name:${name}`],
  }));
  const header = { format: "dejabug", version: 1, exported_at: "", workspace: { id: "ws_other", name: "other" } };
  const lines = [header, ...projects, ...events, { kind: "end", rows: projects.length + events.length }];
  const importer = await transferUser({ gateway: dev.gateway, team: dev.team, email: dev.email });
  const outcome = await importer.importFile(lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
  expect(outcome, JSON.stringify(outcome)).toMatchObject({ code: 0 });
}

export const PAST = [
  {
    headline: "TypeError: Cannot read properties of undefined (reading 'amount')",
    file: "src/cart/total.mjs",
    language: "javascript",
    seen: [12, 3],
    fix: "Guard the coupon with order.coupon?.amount ?? 0, since guest orders have none",
    hasReturned: true,
  },
  {
    project: "billing-api",
    headline: "KeyError: 'tax_rate'",
    file: "billing/invoices.py",
    language: "python",
    seen: [21, 13, 9, 9, 9, 6, 2, 2, 1],
    fix: "Load the tax table first",
  },
  { headline: "Error: connect ECONNREFUSED 127.0.0.1:5432", seen: [8, 5, 5, 4, 4, 4, 4, 4, 0] },
  {
    project: "routing",
    headline: "panic: runtime error: index out of range [3] with length 3",
    file: "internal/route/holds.go",
    language: "go",
    seen: [26, 11, 4],
    fix: "Stop the loop at len(stops)-1",
    hasReturned: true,
  },
  {
    headline:
      "TS2345: Argument of type '{ items: LineItem[]; coupon: Coupon | undefined; shippingAddress: Address | null; }' is not assignable to parameter of type 'CheckoutRequest'.",
    file: "packages/checkout/src/components/payment/ConfirmOrderButton.tsx",
    language: "typescript",
    seen: [5],
  },
  { project: "billing-api", headline: "ValueError: 请求超时 in café export", language: "python", seen: [45] },
];
