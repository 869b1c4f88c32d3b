import * as z from "zod";
import { Failure } from "../../core/failure.ts";
import { Box, PageElement } from "../../core/protocol/browser.ts";
import { cleanOptionalText, cleanPageText, type Tab } from "./tab.ts";

const Described = PageElement.pick({ box: true, actionable: true, overflow: true }).extend({
  selector: z.string(),
  visibility: z.string(),
  text: z.string().optional(),
  value: z.string().optional(),
  coveredBy: z.string().optional(),
  styles: z.string().optional(),
});
const Property = z.object({ value: z.string().optional() }).optional();
const Accessible = z.object({ nodes: z.array(z.object({ role: Property, name: Property })) });

interface Search {
  query: string | undefined;
  limit: number;
  /** Leaves out those that a picture of this area does not show. */
  shownIn?: Box;
}

export async function describeElements(tab: Tab, search: Search): Promise<{ count: number; elements: PageElement[] }> {
  const { query, limit, shownIn } = search;
  const count = await tab.call("chooseElements", [query, shownIn], z.int());
  const described = Array.from({ length: Math.min(count, limit) }, (_, index) => describe(tab, `chosen[${index}]`));
  return { count, elements: await Promise.all(described) };
}

/** The box of the first visible match, with a margin. */
export async function findArea(tab: Tab, query: string, page: Box): Promise<Box> {
  if ((await tab.call("chooseElements", [query, page], z.int())) === 0) throw notShown(query);
  const box = await tab.value("measureBox(chosen[0])", Box);
  const margin = 8;
  const [x, y] = [Math.max(0, box.x - margin), Math.max(0, box.y - margin)];
  const right = Math.min(page.width, box.x + box.width + margin);
  const bottom = Math.min(page.height, box.y + box.height + margin);
  return { x, y, width: right - x, height: bottom - y };
}

export function notShown(query: string): Failure {
  return new Failure(
    "not_found",
    `Nothing that the page shows matches "${query}", as a CSS selector or as text. debug_visual's inspect also finds what is hidden.`,
  );
}

async function describe(tab: Tab, element: string): Promise<PageElement> {
  const found = await tab.value(`describeElement(${element})`, Described);
  const wanted = { objectId: await tab.handle(element), fetchRelatives: false };
  const [node] = (await tab.channel.ask("Accessibility.getPartialAXTree", wanted, Accessible)).nodes;
  const name = cleanOptionalText(node?.name?.value, 80);
  const text = cleanOptionalText(found.text, 80);
  return {
    selector: cleanPageText(found.selector),
    role: cleanOptionalText(node?.role?.value, 40) ?? "none",
    name,
    text: text === name ? undefined : text,
    value: cleanOptionalText(found.value, 80),
    box: found.box,
    visibility: cleanPageText(found.visibility),
    coveredBy: cleanOptionalText(found.coveredBy),
    overflow: found.overflow,
    actionable: found.actionable,
    styles: cleanOptionalText(found.styles, 600),
  };
}
