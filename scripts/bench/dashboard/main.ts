// npm run bench -- dashboard [--embedded]
//
// Fills Postgres with two workspaces, and times whole signed-in requests to each in turn. The projects' objects are
// asked as usual and are empty, so a full Patterns page costs somewhat more.

import { formatTable } from "../../../src/cli/terminal.ts";
import { IS_TINY, median, noteMissedTarget, type Row, timed } from "../figures.ts";
import { realErrors } from "../journal/search-corpus.ts";
import type { CleanUps } from "../journal/search-subjects.ts";
import { PAGES, type Page } from "./pages.ts";
import { filledGateway, IS_EMBEDDED, type Subject } from "./subject.ts";

const [SMALL, LARGE, WARM_UPS, ROUNDS] = IS_TINY ? [1_000, 1_001, 0, 1] : [1_000, 100_000, 3, 15];
const TARGET_MS = 200;

/** An address may open 300 pages a minute, so each row comes from its own, as if through a proxy. */
async function open({ home, cookie, seeded }: Subject, page: Page): Promise<number> {
  const headers = { Cookie: cookie, "X-Forwarded-For": `198.18.0.${PAGES.indexOf(page)}` };
  const { ms, result } = await timed(async () => {
    const response = await fetch(home + page.path(seeded), { headers, redirect: "manual" });
    return { status: response.status, html: await response.text() };
  });
  if (result.status === 200 && result.html.includes(page.shows)) return ms;
  throw new Error(`"${page.name}" gave status ${result.status}, and should have shown ${page.shows}`);
}

/** Each request goes to both gateways in turn, so that they meet the same load. */
async function measure(small: Subject, large: Subject, page: Page): Promise<Row> {
  const [few, many]: [number[], number[]] = [[], []];
  for (let round = 0; round < WARM_UPS + ROUNDS; round++) {
    few.push(await open(small, page));
    many.push(await open(large, page));
  }
  const [atSmall, atLarge] = [median(few.slice(WARM_UPS)), median(many.slice(WARM_UPS))];
  if (atLarge >= TARGET_MS) noteMissedTarget();
  return {
    "median, ms": page.name,
    [`${SMALL} errors`]: atSmall.toFixed(0),
    [`${LARGE} errors`]: `${atLarge.toFixed(0)}${atLarge < TARGET_MS ? "" : " MISSED"}`,
    ratio: (atLarge / atSmall).toFixed(2),
    slowest: Math.max(...many.slice(WARM_UPS)).toFixed(0),
  };
}

const cleanUps: CleanUps = [];
try {
  const errors = realErrors();
  const database = IS_EMBEDDED ? "the embedded Postgres" : "a Postgres server";
  console.log(`Errors are made from ${errors.length} real error lines, on ${database}. The target is ${TARGET_MS} ms.`);
  const [small, large] = [await filledGateway(errors, SMALL, cleanUps), await filledGateway(errors, LARGE, cleanUps)];
  const rows: Row[] = [];
  for (const page of PAGES) rows.push(await measure(small, large, page));
  console.log(`\n${formatTable(rows)}`);
} finally {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
}
