import { readdirSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, inject, test } from "vitest";
import { version } from "../../package.json";
import { ENDPOINTS, TOOLS } from "../../src/gateway/mcp/tools/registry.ts";
import { trace } from "../support/projects.ts";
import { CLIENTS, newUser } from "../support/users.ts";

const { url, dataDir } = inject("gateway");
const LIST = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" });

// node:http, because fetch will not send a Host of our choosing.
function post(headers: object, body: string = LIST, path = "/mcp") {
  const defaults = { "Content-Type": "application/json", Accept: "application/json, text/event-stream" };
  return new Promise((resolve, reject) => {
    request(url + path, { method: "POST", headers: { ...defaults, ...headers }, agent: false }, async (response) =>
      resolve({ status: response.statusCode, headers: response.headers, body: await text(response) }),
    )
      .on("error", reject)
      .end(body);
  });
}

test("/health and /version need no key", async () => {
  expect((await fetch(`${url}/health`)).status).toBe(200);
  expect(await (await fetch(`${url}/version`)).json()).toEqual({ name: "dejabug", version });
});

describe.each(CLIENTS)("the %s", (client) => {
  test.each(["/mcp", "/mcp/core", "/mcp/journal", "/mcp/all"])("lists the tools on %s", async (path) => {
    const dev = await newUser({ client, path });
    expect((await dev.client.listTools()).tools).toEqual(
      ENDPOINTS.find((each) => each.path === path).tools.map(({ listing: { securitySchemes, ...known } }) => known),
    );
    expect(dev.client.getInstructions()?.slice(0, 512)).toContain("report_outcome");
  });

  test("is told the tools when it calls one that does not exist", async () => {
    await expect((await newUser({ client })).send("fix_it", {})).rejects.toThrow(/Unknown tool fix_it.*lookup_error/);
  });
});

test.each(["2025-03-26", "2025-06-18", "2025-11-25"])(
  "revision %s is served on the same URL",
  async (protocolVersion) => {
    const params = { protocolVersion, capabilities: {}, clientInfo: { name: "test", version: "1" } };
    const { body } = await post(
      (await newUser()).headers,
      JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params }),
    );
    expect(body).toContain(`"protocolVersion":"${protocolVersion}"`);
  },
);

function call(args: object, _meta = {}, more = {}) {
  const params = { name: "lookup_error", arguments: args, _meta };
  return JSON.stringify({ jsonrpc: "2.0", id: "a", method: "tools/call", params, ...more });
}

describe("a lookup in revision 2026-07-28", () => {
  const HEADERS = { "MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/call", "Mcp-Name": "lookup_error" };
  const ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
    "claudecode/toolUseId": "toolu_1",
  };

  test.each([
    [200, { errorText: trace() }, {}, {}],
    [200, { wrong: 1 }, {}, {}],
    [400, { errorText: trace() }, { "Mcp-Name": "read_file" }, {}],
    [400, { errorText: trace() }, { "Mcp-Method": "tools/list" }, {}],
    [400, { errorText: trace() }, { "MCP-Protocol-Version": "2025-11-25" }, {}],
    [400, { errorText: trace() }, {}, { "io.modelcontextprotocol/protocolVersion": "2027-01-01" }],
    [400, { errorText: trace() }, {}, { "io.modelcontextprotocol/clientCapabilities": undefined }],
    [400, { errorText: trace() }, {}, { "io.modelcontextprotocol/clientInfo": { name: 1 } }],
  ])("gets JSON with status %i, in case %#", async (status, args, headers, meta) => {
    const dev = await newUser();
    const answer = await post({ ...dev.headers, ...HEADERS, ...headers }, call(args, { ...ENVELOPE, ...meta }));
    expect([answer.status, answer.headers["content-type"]]).toEqual([status, "application/json"]);
    expect(JSON.parse(answer.body)).toHaveProperty(status === 200 ? "result.structuredContent" : "error.code");
  });
});

describe("a lookup in revision 2025-11-25", () => {
  const OLD = { "MCP-Protocol-Version": "2025-11-25" };

  test.each([
    [{ errorText: trace() }, { state: "unseen" }],
    [{ wrong: 1 }, { error: { code: "invalid_argument" } }],
  ])("of %o gets its answer as an event", async (args, answer) => {
    const sent = { ...(await newUser()).headers, ...OLD };
    const { body } = await post(sent, call(args, { progressToken: 1, "example.com/more": 1 }));
    expect(JSON.parse(/^data: (.+)/m.exec(body)[1]).result.structuredContent).toMatchObject(answer);
  });

  test.each([
    [406, { Accept: "application/json" }, {}],
    [415, { "Content-Type": "text/plain" }, {}],
    [400, { "MCP-Protocol-Version": "2020-01-01" }, {}],
    [400, { "MCP-Protocol-Version": "2026-07-28" }, {}],
    [400, {}, { id: 1.5 }],
    [400, {}, { more: true }],
  ])("is refused with %i for %o %o, like any other call", async (status, headers, more) => {
    const sent = { ...(await newUser()).headers, ...OLD, ...headers };
    expect((await post(sent, call({ errorText: trace() }, {}, more))).status).toBe(status);
  });
});

test("each tool names its scope where ChatGPT looks: on itself and in its _meta", async () => {
  const { body } = await post((await newUser()).headers);
  const { tools } = JSON.parse(/\{.*\}/s.exec(body)[0]).result;
  const schemes = TOOLS.filter(({ toolset }) => toolset !== "journal").map(({ scope }) => [
    { type: "oauth2", scopes: [scope] },
  ]);
  expect(tools).toMatchObject(schemes.map((securitySchemes) => ({ securitySchemes, _meta: { securitySchemes } })));
});

test.each([{ Host: "bugs.example.com" }, { Host: "127.0.0.1" }])(
  "behind a proxy that sends %o, sign-in is at the public URL, with cookies for https alone",
  async (headers) => {
    expect((await post(headers)).headers["www-authenticate"]).toContain('"https://bugs.example.com/.well-known/');
    const page = await new Promise((resolve) => request(`${url}/sign-in`, { headers }, resolve).end());
    expect(page.resume().headers["set-cookie"]).toEqual([expect.stringMatching(/^__Host-.*; Secure/)]);
  },
);

test("a missing, altered or made-up key gets 401, and creates no object", async () => {
  const { key } = await newUser();
  const madeUp = Array.from({ length: 50 }, (_, n) => `djb_${String(n).padStart(20, "0")}${key.slice(24)}`);
  const gates = () =>
    readdirSync(join(dataDir, "objects/dejabug-WorkspaceGate")).filter((name) => name.endsWith(".sqlite")).length;
  const before = gates();

  for (const attempt of [undefined, "nonsense", key.slice(0, -1), `${key}0`, ...madeUp]) {
    const answer = await post(attempt ? { Authorization: `Bearer ${attempt}` } : {});
    expect(answer.status).toBe(401);
    expect(answer.headers["www-authenticate"]).toContain("/.well-known/oauth-protected-resource/mcp");
  }
  // Other suites add a few workspaces meanwhile.
  expect(gates() - before).toBeLessThan(madeUp.length);
});

test.each([
  [{ Host: "evil.example" }, 403],
  [{ Host: "localhost.evil.example" }, 403],
  [{ Origin: "https://evil.example" }, 403],
  [{ Origin: "null" }, 403],
  [{ Origin: "http://app.example.org" }, 403],
  [{ Host: "bugs.example.com" }, 200],
  [{ Origin: "http://localhost:6274" }, 200],
  [{ Origin: "https://app.example.org" }, 200],
])("%o gets %i", async (headers, status) => {
  expect((await post({ ...(await newUser()).headers, ...headers })).status).toBe(status);
});

test("a user's key is no admin token", async () => {
  expect((await post((await newUser()).headers, '{"email":"x@example.com"}', "/admin/users")).status).toBe(401);
});

test("malformed JSON is named as such", async () => {
  expect(await post((await newUser()).headers, '{"jsonrpc":')).toMatchObject({
    status: 400,
    body: expect.stringMatching(/-32700.*not valid JSON/),
  });
});

test.each([{}, { "Transfer-Encoding": "chunked" }])(
  "a body over 4 MB is refused with the limit, given %o",
  async (headers) => {
    const answer = await post({ ...(await newUser()).headers, ...headers }, " ".repeat(4 * 1024 * 1024 + 1));
    expect(answer).toMatchObject({ status: 413, body: expect.stringContaining("4 MB") });
  },
);

test("a client that is still sending a huge body gets the refusal, not a broken pipe", async () => {
  const dev = await newUser();
  for (let tries = 0; tries < 5; tries++) await expect(dev.lookup("x".repeat(12_000_000))).rejects.toThrow(/4 MB/);
  expect((await dev.lookup(trace())).state).toBe("unseen");
});
