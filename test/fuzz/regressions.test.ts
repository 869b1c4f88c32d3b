import { expect, test } from "vitest";
import { newUser } from "../support/users.ts";
import { expectDelivered, post } from "./support.ts";

test("a repository whose names hold a NUL or half a surrogate pair is one project, which reaches Postgres", async () => {
  const dev = await newUser();
  const repository = { remote: "example.com/a\0b\ud800", rootCommit: "\0", folderId: "\0", folderName: "\udc00" };
  const first = await post(dev, "/api/transfer/destination", { repository });
  expect(first.name).toBe("a\ufffdb\ufffd");
  expect(await post(dev, "/api/transfer/destination", { repository })).toEqual(first);
  await expectDelivered();
});
