import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readStatus } from "../../src/relay/files/tree-state.ts";
import { openRoot } from "../../src/relay/root.ts";
import { commit, git, repository, scratch, write } from "../support/projects.ts";

const head = (root: string) => git(root, "rev-parse", "HEAD").trim();

test("each kind of change has git's letters and its own name, relative to the served folder", async () => {
  const odd = "1 M. two words\nand a line.txt";
  const names = ["edited", "staged", "both", "gone", "clash", odd];
  const root = repository({ files: Object.fromEntries(names.map((name) => [`app/${name}`, "first\n"])) });
  git(root, "checkout", "-b", "other");
  commit(write(root, { "app/clash": "theirs\n" }));
  git(root, "checkout", "-b", "feature/x", "HEAD~1");
  commit(write(root, { "app/clash": "ours\n" }));
  expect(() => git(root, "merge", "other")).toThrow();
  write(root, { "app/staged": "2", "app/both": "2", "app/added": "2" });
  git(root, "add", "app/staged", "app/both", "app/added");
  write(root, { "app/edited": "3", "app/both": "3", [`app/${odd}`]: "3", "app/? new": "3", outside: "3" });
  rmSync(join(root, "app/gone"));

  const { changed, ...where } = await readStatus(await openRoot(join(root, "app")));
  expect(where).toEqual({ commit: head(root), branch: "feature/x" });
  expect(Object.fromEntries(changed.map(({ path, status }) => [path, status]))).toEqual({
    edited: "M",
    staged: "M",
    both: "MM",
    added: "A",
    gone: "D",
    clash: "UU",
    [odd]: "M",
    "? new": "??",
  });
});

test("a detached checkout has no branch, and a new repository no commit", async () => {
  const [detached, fresh] = [repository(), scratch()];
  git(detached, "checkout", "--detach");
  git(fresh, "init", "--initial-branch=trunk");
  expect(await readStatus(await openRoot(detached))).toEqual({ commit: head(detached), changed: [] });
  expect(await readStatus(await openRoot(fresh))).toEqual({ branch: "trunk", changed: [] });
});
