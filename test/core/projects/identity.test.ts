import { expect, test } from "vitest";
import { findCheckoutsHolding, relativeTo } from "../../../src/core/projects/checkout.ts";
import { createNamedProject, matchRepository, withRepository } from "../../../src/core/projects/project.ts";
import { normaliseRemote } from "../../../src/core/projects/remote.ts";

test.each([
  ["git@github.com:Acme/api.git", "github.com/acme/api"],
  ["https://user:p@ss@github.com/acme/api.git/", "github.com/acme/api"],
  ["ssh://git@ssh.github.com:443/acme/api", "github.com/acme/api"],
  ["https://gitlab.example:8443/group/sub/api?token=x", "gitlab.example/group/sub/api"],
  ["git@ssh.dev.azure.com:v3/acme/shop/api", "dev.azure.com/acme/shop/api"],
  ["https://acme@dev.azure.com/acme/shop/_git/api", "dev.azure.com/acme/shop/api"],
  ["https://git.example/scm/shop/api.git", "git.example/shop/api"],
  ["hg::https://user:pass@example.com/acme/api", "example.com/acme/api"],
  ["other:user:pass@example.com/api", undefined],
  ["/srv/git/api.git", undefined],
  ["file:///srv/git/api.git", undefined],
  ["C:\\repos\\api", undefined],
  ["../api", undefined],
])("the remote %s is %s", (url, remote) => {
  expect(normaliseRemote(url)).toBe(remote);
});

const repository = (fields = {}) => ({ folderId: "folder", folderName: "api", ...fields });
const projectFor = (id: string, fields = {}) => withRepository({ id, name: "", aliases: [] }, repository(fields));

test("a folder that now holds another repository is another project", () => {
  expect(matchRepository(repository({ rootCommit: "b" }), [projectFor("old", { rootCommit: "a" })])).toBeUndefined();
});

test("a clone with no remote stays with the original when a fork appears", () => {
  const candidates = ["acme", "fork"].map((owner) =>
    projectFor(owner, { rootCommit: "a", remote: `host/${owner}/api` }),
  );
  expect(matchRepository(repository({ rootCommit: "a" }), candidates)?.id).toBe("acme");
});

test("a project made by name is adopted only by a repository of that name, and only once", () => {
  const [acme, other] = ["acme", "other"].map((owner) => repository({ remote: `host/${owner}/api` }));
  expect(matchRepository(other, [createNamedProject("named", "acme/api")])).toBeUndefined();
  expect(matchRepository(acme, [createNamedProject("named", "API")])?.id).toBe("named");
  expect(matchRepository(other, [withRepository(createNamedProject("named", "api"), acme)])).toBeUndefined();
});

test.each([
  ["/code/shop", "/code/shop/src/a.ts", "src/a.ts"],
  ["/code/shop/", "/code/shop", ""],
  ["/code/shop", "/code/shop-old/a.ts", undefined],
  ["/code/shop", "/code/shop/../other/a.ts", undefined],
  ["/code/shop", "/code/Shop/a.ts", undefined],
  ["C:\\Code\\Shop", "c:/code/shop/Src/a.ts", "Src/a.ts"],
])("under %s, %s is %s", (root, path, inner) => {
  expect(relativeTo({ root }, path)).toBe(inner);
});

test("a path belongs to the innermost checkout that holds it", () => {
  const [outer, inner] = [{ root: "/code" }, { root: "/code/shop" }];
  expect(findCheckoutsHolding([outer, inner], "/code/shop/a.ts")).toEqual([inner]);
});
