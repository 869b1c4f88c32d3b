import { expect, test } from "vitest";
import { relayUnderTest } from "../support/fake-gateway.ts";
import { fakeRelay } from "../support/fake-relay.ts";
import { repository, trace } from "../support/projects.ts";
import { newUser } from "../support/users.ts";
import { expectDelivered, post } from "./support.ts";

test("a repository whose names hold a NUL or half a surrogate pair is one project, which reaches Postgres", async () => {
  const dev = await newUser();
  const named = { remote: "example.com/a\0b\ud800", rootCommit: "\0", folderId: "\0", folderName: "\udc00" };
  const first = await post(dev, "/api/transfer/destination", { repository: named });
  expect(first.name).toBe("a\ufffdb\ufffd");
  expect(await post(dev, "/api/transfer/destination", { repository: named })).toEqual(first);
  await expectDelivered();
});

test("a file that a relay names with a NUL is logged, and the log reaches Postgres", async () => {
  const dev = await newUser();
  const real = await relayUnderTest(repository());
  const { value } = await real.ask("gather_evidence", { locations: [{ file: "main.mjs", line: 1 }] });
  const { socket, reply } = await fakeRelay(dev);
  socket.on("message", (data) =>
    reply(JSON.parse(String(data)), { ...value, sources: [{ ...value.sources[0], path: "a\0.mjs" }] }),
  );
  expect((await dev.debug(trace())).local_files_read).toContain("a\ufffd.mjs");
  await expectDelivered();
});
