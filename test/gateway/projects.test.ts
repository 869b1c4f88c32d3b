import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { clone, git, repository, SHOP, scratch, trace, write } from "../support/projects.ts";
import { newUser } from "../support/users.ts";

test("ssh and https clones, a shallow clone and a worktree share one memory, without the remote's credentials", async () => {
  const dev = await newUser();
  const ssh = repository({ remote: "git@github.com:Acme/api.git" });
  const shallow = join(scratch(), "ci");
  git(ssh, "clone", "--depth", "1", `file://${ssh}`, shallow);
  git(shallow, "remote", "set-url", "origin", "https://ci:hunter2@github.com/acme/api");
  const worktree = join(scratch(), "branch");
  git(ssh, "worktree", "add", worktree);

  await dev.relay(ssh);
  await dev.teach(trace(), "the fix");
  for (const root of [shallow, worktree]) {
    expect((await dev.relay(root)).printed.stdout).not.toContain("hunter2");
    expect(await dev.lookup(trace(), { projectRoot: root })).toMatchObject({ state: "confirmed", project: "acme/api" });
  }
});

test("a project keeps its memory from name to folder to commit to remote", async () => {
  const dev = await newUser();
  await dev.teach(trace(), "the fix", { project: "Shop" });
  const root = write(join(scratch(), "shop"), SHOP);
  const steps = [
    () => {},
    () => repository({ parent: join(root, "..") }),
    () => git(root, "remote", "add", "origin", "https://example.com/acme/storefront.git"),
  ];
  for (const step of steps) {
    step();
    const relay = await dev.relay(root);
    expect((await dev.lookup(trace())).state).toBe("confirmed");
    await relay.stop();
  }
  for (const project of ["shop", "storefront", "acme/storefront", "git@example.com:acme/storefront.git"]) {
    expect(await dev.lookup(trace(), { project })).toMatchObject({ state: "confirmed", project: "acme/storefront" });
  }
});

test("a fork stays apart, and a call that could mean either lists them", async () => {
  const dev = await newUser();
  const acme = repository({ remote: "https://github.com/acme/api" });
  const fork = clone(acme, "my-fork");
  git(fork, "remote", "set-url", "origin", "https://github.com/other/api");
  await dev.relay(acme);
  await dev.relay(fork);
  await dev.teach(trace(), "the fix", { project: "acme/api" });

  for (const args of [{}, { project: "api" }]) {
    const error = await dev.fail("lookup_error", { errorText: trace(), ...args });
    expect(error.code).toBe("ambiguous_project");
    expect(error.message).toMatch(/acme\/api.*other\/api|other\/api.*acme\/api/);
  }
  for (const args of [
    { project: "other/api" },
    { project: "my-fork" },
    { projectRoot: fork },
    { filePath: `${fork}/main.mjs` },
  ]) {
    expect(await dev.lookup(trace(), args)).toMatchObject({ state: "unseen", project: "other/api" });
  }
  expect((await dev.lookup(trace(), { projectRoot: `${acme}/src` })).state).toBe("confirmed");
});

test("with nothing connected, a call goes to the project last used, which a lookup does not change", async () => {
  const dev = await newUser();
  expect((await dev.lookup(trace())).project).toBe("default");
  await dev.debug(trace(), { project: "billing" });
  await dev.lookup(trace(), { project: "elsewhere" });
  expect(await dev.lookup(trace())).toMatchObject({ project: "billing", state: "seen" });
});

test("each lookup sees at once a relay that has come or gone, and a project just used", async () => {
  const dev = await newUser();
  const projectNow = async () => (await dev.lookup(trace())).project;
  expect(await projectNow()).toBe("default");
  await dev.call("debug_error", { errorText: trace(), project: "named" });
  expect(await projectNow()).toBe("named");
  const relay = await dev.relay(repository({ name: "connected" }));
  await dev.call("debug_error", { errorText: trace(), project: "named" });
  expect(await projectNow()).toBe("connected");
  await relay.stop();
  expect(await projectNow()).toBe("named");
});

test("a projectRoot that no relay serves is said to have picked nothing", async () => {
  const answer = await (await newUser()).lookup(trace(), { projectRoot: "/not/connected" });
  expect(answer.notes.join()).toContain("projectRoot is in no connected checkout");
});

test("of two checkouts of one project, the one that is named or that the trace names is read", async () => {
  const dev = await newUser();
  const first = repository();
  const link = join(scratch(), "link");
  symlinkSync(clone(first), link);
  await dev.relay(first);
  await dev.relay(link);

  expect((await dev.debug(trace().replaceAll("/srv/shop", first))).checkout).toBe(first);
  expect((await dev.call("read_file", { path: `${link}/main.mjs` })).checkout).not.toBe(first);
  expect((await dev.call("read_file", { path: "main.mjs", projectRoot: first })).checkout).toBe(first);
});
