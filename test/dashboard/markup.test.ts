import { expect, test } from "vitest";
import { oauthAt } from "../accounts/support/oauth.ts";
import { COMMAND, developer } from "../proof/support.ts";
import { repository, SHOP } from "../support/projects.ts";
import { unique } from "../support/users.ts";
import { expectUsable, inChromium, member } from "./support.ts";

test("markup in every stored field is shown as text, on every page that links lead to", async (context) => {
  const planted: string[] = [];
  /** Closes an attribute, a text area or a title, and opens an element. */
  const markup = (field: string, closing = "</textarea></title>") => {
    planted.push(field);
    return `"'>${closing}<x-planted>${field}`;
  };
  const inName = (field: string) => markup(field, "");
  const fields = (...names: string[]) => Object.fromEntries(names.map((name) => [name, markup(name)]));

  // A new address can hold no angle bracket, so these hold an entity, which a browser would decode.
  const [email, invited] = ["dev", "invited"].map((name) => `${unique(name)}'&lt@example.com`);
  const owner = await member({ email });
  // A file whose name has a double quote is kept out of diffs.
  const file = `src/${inName("file").slice(1)}.mjs`;
  const source = `export function total(order) {\n  if (!order.coupon) throw new TypeError(\`${markup("message")}\`);\n}\n`;
  const files = {
    [file]: source,
    "main.mjs": SHOP["main.mjs"].replace('"./src/cart.mjs"', JSON.stringify(`./${file}`)),
  };
  const dev = await developer({
    root: repository({ files, name: inName("folder") }),
    flags: ["--allow-run", COMMAND, "--allow-run", `echo '${inName("grant").slice(2)}'`],
    user: { team: owner.team, email: owner.email },
  });
  const error = dev.error();
  const first = await dev.debug(error, { reproCommand: COMMAND, filePath: file, ...fields("expected") });
  await dev.report(first, "failed", fields("finalFix", "newError", "toolFeedback"));
  await dev.report(first, "diagnosis_wrong", fields("actualFix"));
  await dev.report(first, "worked_modified", { finalFix: markup("earlier") });
  dev.edit({ [file]: source.replace("\n", `\n  order.coupon = \`${markup("diff")}\`;\n`) });
  expect(await dev.verify()).toMatchObject({ verdict: "verified" });

  const project = inName("project");
  const other = `Error: ${markup("other")}\n    at ${inName("frame")} (/app/x.js:1:1)`;
  const { url } = await dev.debug(other, { project, reproCommand: markup("repro"), language: inName("lang") });
  await (await owner.open(`${url}/fix`)).press("Save the fix", { text: markup("correction"), kind: "code" });
  const { session_id } = await dev.call("start_debug_session", {
    ...fields("title", "description", "error_message", "error_type", "environment", "language", "framework"),
    stack_trace: error,
    tags: [markup("tag")],
  });
  await dev.call("add_fix", { session_id, description: markup("tried"), ...fields("code_snippet", "notes") });
  await dev.call("record_command", { session_id, ...fields("command", "output") });
  await dev.call("debug_cleanup", {
    ...fields("diagnosis"),
    rootCause: fields("trigger", "errorFile", "causeFile", "fixDescription"),
  });
  const oauth = oauthAt();
  const { client_id: clientId } = await oauth.register({ client_name: markup("client") });
  await oauth.connect(owner, { clientId, consent: { workspace: owner.team } });
  await (await owner.open(`${owner.home}/settings/keys`)).press("Create key", { name: markup("key"), expires: "7" });
  await (await owner.open(`${owner.home}/settings`)).press("Invite", {
    email: invited,
    role: "member",
  });

  const page = await inChromium(context, owner);
  const query = new URLSearchParams({ q: markup("query") });
  const paths = new Set([owner.home, `${owner.home}/errors?${query}`, `${owner.home}/sessions?${query}`]);
  let shown = "";
  for (const path of paths) {
    const response = await page.goto(path);
    expect(response.status(), path).toBe(200);
    expect(response.headers()["content-security-policy"], path).toContain("default-src 'none'");
    const found = await page.evaluate(() => ({
      live: [...document.querySelectorAll("*")]
        .filter(
          (each) =>
            /^(x-|script)/.test(each.localName) ||
            each.getAttributeNames().some((name) => /^(on|style$)|[<"']/.test(name)),
        )
        .map((each) => each.outerHTML),
      links: [...document.links].map((link) => link.getAttribute("href").split("#")[0]).filter(Boolean),
      text: document.body.textContent + [...document.querySelectorAll("input")].map(({ value }) => value).join(" "),
    }));
    expect(found.live, path).toEqual([]);
    shown += found.text;
    for (const link of found.links) {
      expect(link, path).toMatch(/^\/(w\/|account|(forgot-)?password$)/);
      if (!link.startsWith("/w/private") && link !== "/forgot-password") paths.add(link);
    }
  }
  expect(planted.filter((field) => !shown.includes(`<x-planted>${field}`))).toEqual([]);
  expect([email, invited].filter((address) => !shown.includes(address))).toEqual([]);
  await page.goto(first.url);
  await expectUsable(page, "planted");
});
