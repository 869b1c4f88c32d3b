import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, inject, test } from "vitest";
import { version } from "../../package.json";
import { REPOSITORY } from "../support/cli.ts";
import { scratch } from "../support/projects.ts";

const address = `${inject("gateway").url}/dejabug.tgz`;
const built = (name: string) => readFileSync(join(REPOSITORY, "dist", name));

test("anyone can download the tarball that was built with the Worker", async () => {
  const response = await fetch(address);
  expect(response.status).toBe(200);
  expect(response.headers.get("Content-Type")).toBe("application/gzip");
  expect(Buffer.from(await response.arrayBuffer()).equals(built("dejabug.tgz"))).toBe(true);
});

test("a cache must ask again, and is told when its copy is still good", async () => {
  const { headers } = await fetch(address, { method: "HEAD" });
  expect(headers.get("Content-Length")).toBe(String(built("dejabug.tgz").length));
  expect(headers.get("Cache-Control")).toContain("no-cache");

  const askWith = (tag: string) => fetch(address, { headers: { "If-None-Match": tag } });
  expect((await askWith(String(headers.get("ETag")))).status).toBe(304);
  expect((await askWith('"an-earlier-build"')).status).toBe(200);
});

test("it holds the CLI and its licences, and nothing that installs more or hosts a gateway", () => {
  const folder = scratch();
  execFileSync("tar", ["-xzf", "-"], { cwd: folder, input: built("dejabug.tgz") });
  const read = (path: string) => readFileSync(join(folder, "package", path), "utf8");

  const manifest = JSON.parse(read("package.json"));
  expect(manifest).toMatchObject({ name: "dejabug", version });
  expect(Object.keys(manifest).filter((key) => /dependencies|scripts/i.test(key))).toEqual([]);
  expect(read("LICENSE")).toContain("MIT License");
  expect(read("THIRD-PARTY-NOTICES")).toMatch(/^commander \d.*\n\n.*MIT License/m);

  const files = readdirSync(join(folder, "package/dist"));
  expect(files).toEqual(expect.arrayContaining(["cli.js", "node-agent.cjs"]));
  expect(files.filter((name) => /@electric-sql\/pglite|Workerd\.Config/.test(read(`dist/${name}`)))).toEqual([]);
  // One of zod's messages in Spanish.
  expect(files.filter((name) => read(`dist/${name}`).includes("se esperaba"))).toEqual([]);
});

test("the Worker that carries it fits the 3 MB after gzip of Cloudflare's free plan", () => {
  expect(gzipSync(built("worker.js")).length).toBeLessThan(3_000_000);
});
