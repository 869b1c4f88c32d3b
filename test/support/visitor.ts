import { randomInt } from "node:crypto";
import { expect, inject } from "vitest";
import { addUser } from "../../src/client/admin.ts";
import { readInstance } from "../../src/host/instance.ts";
import { unique } from "./users.ts";

export const PASSWORD = "correct horse battery";

/** Tests arrive as if through a proxy, each from its own address, so that they share no rate limit. */
export const newAddress = () => ({ "X-Forwarded-For": `198.18.${randomInt(256)}.${randomInt(256)}` });

const ENTITIES = { amp: "&", quot: '"', lt: "<", gt: ">", "#39": "'" };
const decode = (html: string) => html.replace(/&(amp|quot|lt|gt|#39);/g, (_, name) => ENTITIES[name]);
const attribute = (tag: string, name: string) => decode(new RegExp(` ${name}="([^"]*)"`).exec(tag)?.[1] ?? "");

/** A browser without a screen: it keeps cookies, fills forms in, and stops at a redirect that leaves the gateway. */
export function visitor(origin: string = inject("gateway").url) {
  const cookies = new Map<string, string>();
  const address = newAddress();

  async function open(path: string | URL, { headers = {}, ...init }: RequestInit = {}) {
    const url = new URL(path, origin);
    const Cookie = [...cookies].map((pair) => pair.join("=")).join("; ");
    const response = await fetch(url, { ...init, redirect: "manual", headers: { ...address, Cookie, ...headers } });
    for (const line of response.headers.getSetCookie()) cookies.set(...line.split(";")[0].split("="));
    const location = response.headers.get("Location");
    const html = await response.text();
    if (location?.startsWith(`${origin}/`)) return open(location);

    /** What pressing the button with this label would send. */
    function form(label: string, entries: Record<string, string | string[]> = {}) {
      const markup = html.match(/<form.*?<\/form>/gs)?.find((each) => each.includes(`>${label}`));
      const button = markup?.match(/<button.*?<\/button>/gs).find((each) => each.includes(`>${label}`));
      if (!button) throw new Error(`No "${label}" button at ${url}:\n${html}`);
      const inputs = markup
        .match(/<input.*?>/g)
        .filter((tag) => !/"radio"|"checkbox"/.test(tag) || / checked/.test(tag));
      const body = new URLSearchParams(
        [...inputs, button].map((tag) => [attribute(tag, "name"), attribute(tag, "value")]),
      );
      for (const [name, values] of Object.entries(entries)) {
        body.delete(name);
        for (const value of [values].flat()) body.append(name, value);
      }
      return { action: attribute(markup, "action"), body };
    }

    return {
      url,
      status: response.status,
      headers: response.headers,
      html,
      text: decode(html.replace(/<[^>]*>/g, "")),
      leftFor: location ? new URL(location) : undefined,
      form,
      press(label: string, entries = {}, headers = {}) {
        const { action, body } = form(label, entries);
        return open(action, { method: "POST", body, headers: { Origin: origin, ...headers } });
      },
    };
  }

  return { open, cookies };
}

export async function asOperator(path: string, body: object, gateway = inject("gateway")) {
  const headers = { Authorization: `Bearer ${(await readInstance(gateway.dataDir)).adminToken}` };
  return (await fetch(`${gateway.url}/admin${path}`, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

/** A user whom the operator has added, signed in by setting a password. */
export async function person({
  gateway = inject("gateway"),
  email = `${unique("dev")}@example.com`,
  team = undefined,
} = {}) {
  const { adminToken } = await readInstance(gateway.dataDir);
  const { api_key: key } = await addUser({ origin: gateway.url, token: adminToken, direct: true }, { email, team });
  const browser = visitor(gateway.url);
  const page = await browser.open((await asOperator("/reset-password", { email }, gateway)).url);
  expect((await page.press("Set password", { password: PASSWORD })).text).toContain("Your account");
  return { ...browser, email, key, gateway };
}
