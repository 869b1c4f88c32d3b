import { chmodSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { repository, scratch, write } from "../support/projects.ts";
import { newUser } from "../support/users.ts";

test.for(["directly", "through a link"])("a project's folder on PATH %s supplies no program to setup", async (how) => {
  const [root, home, dev] = [repository(), scratch(), await newUser()];
  const programs = { [join(root, "bin")]: "project", [join(home, "bin")]: "user" };
  for (const [folder, owner] of Object.entries(programs)) {
    for (const name of ["gdb", "npm"]) {
      write(folder, { [name]: `#!/bin/sh\necho ${owner} ${name} >> ${home}/ran\n` });
      chmodSync(join(folder, name), 0o755);
    }
  }
  symlinkSync(root, join(home, "link"));
  const PATH = `${how === "directly" ? root : join(home, "link")}/bin:${home}/bin:/usr/bin:/bin`;
  await dev.relay(root, { DEJABUG_CONFIG_PATH: join(home, "config.json"), PATH }, ["--allow-all"]);
  const ran = () => (existsSync(join(home, "ran")) ? readFileSync(join(home, "ran"), "utf8") : "");

  await dev.call("debug_setup", {});
  expect.soft(ran()).not.toContain("project");
  await dev.call("debug_setup", { action: "install", integration: "lighthouse" });
  expect(ran()).toContain("user npm");
  expect(ran()).not.toContain("project");
});
