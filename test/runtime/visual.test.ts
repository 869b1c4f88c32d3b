import { existsSync, readdirSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { machine } from "../bridge/support.ts";
import { repository, write } from "../support/projects.ts";
import { newUser } from "../support/users.ts";
import { agentFor, html, laptop, pictureOf, site, viteSite } from "./pages.ts";

const TOKEN = `ghp_${"a1B2c3D4e5F6".repeat(3)}`;

const styles = (colour: string) => `
nav { position: fixed; top: 0; width: 100%; height: 80px; background: #003366; z-index: 10 }
nav a { color: white; margin: 20px; line-height: 80px }
h1 { margin: 0; padding: 50px 20px; height: 40px }
#sale { position: absolute; left: 700px; top: 200px; width: 200px; height: 100px; background: ${colour} }
#spinner { position: absolute; left: 1000px; top: 200px; width: 50px; height: 50px; background: teal; animation: spin 1s infinite }
@keyframes spin { to { transform: rotate(1turn) } }
form { margin: 20px } .drawer { display: none } .card { width: 100px; overflow: hidden }
footer { position: absolute; top: 1900px; width: 100%; height: 100px; background: #00ff00 }`;

const SHOP = {
  "index.html": html(`<nav><a href="/">Home</a><a href="/cart">Cart</a></nav><h1>Winter sale</h1>
<form><label>Email <input id="email" value="ann@example.com" autofocus></label>
<label>Password <input type="password" value="hunter2-hunter2"></label> <button>Sign in</button></form>
<div class="drawer"><button>Pay now</button></div><div class="card"><p id="wide" style="width:300px">A long line of text</p></div>
<p id="debug">token ${TOKEN}</p><div id="spinner"></div><footer>The end</footer><script type="module" src="/main.js"></script>`),
  "main.js": `import "./shop.css";\ndocument.body.append(Object.assign(document.createElement("div"), { id: "sale" }));\n`,
  "shop.css": styles("#ff8800"),
};

test("a screenshot has the page's pixels, and compare finds what an edit changed", async (context) => {
  const { root, origin } = await viteSite(context, SHOP);
  const { see, user, home, starts } = await agentFor(context, root, [origin]);
  expect((await user.fail("debug_visual", { action: "compare" })).message).toContain("no earlier screenshot");

  const { images, ...shot } = await see("screenshot", { sessionId: "anything" });
  const picture = pictureOf(images[0]);
  expect(picture).toMatchObject({ width: 1280, height: 720 });
  expect([picture.at(640, 10), picture.at(800, 250), picture.at(640, 600)]).toEqual(["#003366", "#ff8800", "#ffffff"]);
  expect(shot).toMatchObject({ url: `${origin}/`, title: "Shop", screenshot: expect.stringContaining(home) });
  expect(readFileSync(shot.screenshot).toString("base64")).toBe(images[0].data);
  expect(JSON.stringify(shot).length).toBeLessThan(1_000);
  expect(await see("compare")).toMatchObject({ before: shot.screenshot, changedPixels: 0 });

  write(root, { "shop.css": styles("#f58800") });
  const compared = await see("compare", { url: "/" });
  expect(compared).toMatchObject({
    before: shot.screenshot,
    changedPixels: 200 * 100,
    changedPercent: 2.17,
    changedRegion: { x: 700, y: 200, width: 200, height: 100 },
  });
  expect(compared.images.map((image) => pictureOf(image).at(800, 250))).toEqual(["#f58800", "#ff0000"]);

  const whole = pictureOf((await see("screenshot", { fullPage: true, width: 1100, height: 600 })).images[0]);
  expect([whole.width, whole.height, whole.at(500, 1950)]).toEqual([1100, 2000, "#00ff00"]);
  write(root, { "shop.css": `${styles("#f58800")} footer { height: 200px }` });
  expect(await see("compare", { fullPage: true, width: 1100, height: 600 })).toMatchObject({
    changedRegion: { x: 0, y: 2000, width: 1100, height: 100 },
  });
  const part = pictureOf((await see("screenshot", { query: "#sale" })).images[0]);
  expect([part.width, part.height, part.at(8, 8), part.at(7, 7)]).toEqual([216, 116, "#f58800", "#ffffff"]);
  expect(starts().filter(({ profile, flags }) => existsSync(profile) || flags.includes("debugging-port"))).toEqual([]);
});

test("inspect says what hides or covers an element, and annotate numbers them", async (context) => {
  const { root, origin } = await viteSite(context, SHOP);
  const { see } = await agentFor(context, root, [origin]);

  expect((await see("inspect", { query: "winter SALE" })).elements).toMatchObject([
    {
      selector: "h1",
      role: "heading",
      name: "Winter sale",
      box: { x: 0, y: 0, width: 1280, height: 140 },
      coveredBy: "nav (position: fixed; z-index: 10)",
      styles: expect.stringContaining("padding: 50px 20px"),
    },
  ]);
  const found = await see("inspect", { query: "input, .drawer button, #wide, #debug, footer" });
  expect(found.elements).toMatchObject([
    { role: "textbox", name: "Email", value: "ann@example.com", actionable: true, visibility: "visible" },
    { name: "Password" },
    { visibility: "hidden by display: none on div.drawer", actionable: false },
    { visibility: "cut off by the overflow of div.card" },
    { text: "token [REDACTED]" },
    { visibility: "outside the viewport", box: { y: 1900 } },
  ]);
  expect(JSON.stringify(found)).not.toMatch(/hunter2|a1B2c3/);

  const { labels, images } = await see("annotate");
  expect(labels.map(({ name }) => name)).toEqual(expect.arrayContaining(["Cart", "Email", "Sign in"]));
  expect(labels.map(({ name }) => name)).not.toContain("Pay now");
  const { x, y, height } = labels.find(({ role }) => role === "button");
  expect(pictureOf(images[0]).at(x + 20, y + height)).toMatch(/d6006e|0050d0|00753a|9a3d00|6a1bd0/);
});

test("a picture too large for a message is shrunk, and old pictures are swept", async (context) => {
  const noise = `<canvas width="2000" height="2000"></canvas><script>
const pen = document.querySelector("canvas").getContext("2d"), image = pen.createImageData(2000, 2000);
image.data.forEach((_, at) => { image.data[at] = at % 4 === 3 ? 255 : Math.random() * 256; });
pen.putImageData(image, 0, 0); alert("Hello"); missing();</script>`;
  const { origin } = await site((_, response) => response.writeHead(500).end(html(noise)));
  const { see, home } = await agentFor(context, repository(), [origin]);
  const name = (number: number) => `20200101T000000${String(number).padStart(3, "0")}Z-${"0".repeat(16)}-after.png`;
  const old = Object.fromEntries(Array.from({ length: 120 }, (_, number) => [name(number), ""]));
  const folder = write(join(home, "screenshots"), { ...old, "mine.png": "" });
  utimesSync(join(folder, name(119)), 0, 0);

  const shot = await see("screenshot", { fullPage: true });
  expect(shot.images).toMatchObject([
    { type: "image", mimeType: "image/jpeg", data: expect.stringMatching(/^\/9j\//) },
  ]);
  expect(shot.notes.join("\n")).toMatch(/status 500[\s\S]*scrolls sideways[\s\S]*shrunk/);
  expect(shot.pageErrors).toEqual(["ReferenceError: missing is not defined"]);
  expect(pictureOf({ data: readFileSync(shot.screenshot, "base64") }).width).toBe(2000);
  expect(readdirSync(folder)).toHaveLength(100);
  expect([name(119), name(118), name(0), "mine.png"].filter((file) => existsSync(join(folder, file)))).toEqual([
    name(118),
    "mine.png",
  ]);
});

test("debug_investigate attaches a screenshot only when the user's config says so", async (context) => {
  const { origin } = await site((_, response) => response.end(html('<body style="background:#003366">')));
  const { finish, home, user, starts } = await agentFor(context, repository(), [origin]);
  const investigate = (config: object, error = "the nav bar overlaps the hero section") => {
    write(home, { "config.json": JSON.stringify(config) });
    return finish("debug_investigate", { error });
  };
  const auto = { visual: { autoCapture: "auto" } };

  expect(await investigate({})).toMatchObject({ visualHint: { isVisualBug: true }, images: [] });
  await investigate({ visual: { autoCapture: "auto", captureOnInvestigate: false } });
  await investigate(auto, "the total is wrong");
  await investigate({ visual: { autoCapture: "off" } });
  expect((await user.fail("debug_visual", { action: "screenshot" })).message).toContain("turned debug_visual off");
  expect(starts()).toEqual([]);

  const seen = await investigate(auto);
  expect(pictureOf(seen.images[0]).at(5, 5)).toBe("#003366");
  expect(await finish("debug_visual", { action: "compare" })).toMatchObject({ before: seen.visualCapture.screenshot });

  write(home, { chrome: "#!/bin/sh\necho no display >&2\n" });
  expect((await investigate(auto)).notes.join()).toMatch(/No screenshot was taken.*did not start.*no display/);
});

test("an image reaches a local agent through dejabug mcp", async (context) => {
  const { origin } = await site((_, response) => response.end(html('<body style="background:#003366">')));
  const { env, agent } = machine((await newUser()).key);
  Object.assign(env, (await laptop(context)).env);
  const { client } = await agent(repository(), { args: ["mcp", "--allow-origin", origin] });
  const { content } = await client.callTool({ name: "debug_visual", arguments: { action: "screenshot" } });
  expect(content.map(({ type }) => type)).toEqual(["text", "image"]);
  expect(pictureOf(content[1]).at(5, 5)).toBe("#003366");

  const listed = (await client.listTools()).tools.filter(({ name }) => /^debug_(visual|perf)$/.test(name));
  expect(listed).toHaveLength(2);
  expect(JSON.stringify(listed).length / 4).toBeLessThanOrEqual(480);
});
