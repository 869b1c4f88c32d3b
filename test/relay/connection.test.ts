import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { createServer as createTlsServer } from "node:tls";
import { expect, inject, onTestFinished, test } from "vitest";
import { backoffMs } from "../../src/relay/relay.ts";
import { localhostCertificate } from "../support/certificate.ts";
import { runCli, startCli } from "../support/cli.ts";
import { fakeRelay } from "../support/fake-relay.ts";
import { listen } from "../support/listen.ts";
import { repository, scratch, trace, write } from "../support/projects.ts";
import { newUser, unique } from "../support/users.ts";

const { url } = inject("gateway");

function splice(socket, port: number) {
  const upstream = connect(port, "127.0.0.1");
  for (const end of [socket, upstream])
    end.on("error", () => {}).on("close", () => [socket.destroy(), upstream.destroy()]);
  socket.pipe(upstream).pipe(socket);
}

test("it dials through HTTPS_PROXY with TLS, and again when the tunnel drops", async () => {
  const tls = localhostCertificate(scratch());
  const tlsPort = await listen(createTlsServer(tls, (socket) => splice(socket, Number(new URL(url).port))));

  const tunnels = [];
  const proxy = createServer().on("connect", (request, socket) => {
    tunnels.push({ socket, target: request.url, authorization: request.headers["proxy-authorization"] });
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    splice(socket, tlsPort);
  });

  const dev = await newUser();
  const relay = await dev.relay(repository(), {
    DEJABUG_API_BASE: `https://localhost:${tlsPort}`,
    HTTPS_PROXY: `http://me:pw@127.0.0.1:${await listen(proxy)}`,
    NODE_EXTRA_CA_CERTS: tls.path,
  });
  expect(tunnels).toMatchObject([{ target: `localhost:${tlsPort}`, authorization: `Basic ${btoa("me:pw")}` }]);

  tunnels[0].socket.destroy();
  await relay.said("ready", 2);
  expect((await dev.call("read_file", { path: "main.mjs" })).content).toContain("import { total }");
});

test("the backoff doubles up to a limit, and half of it is random", () => {
  expect([0, 1, 2, 20, 5_000].map((failures) => backoffMs(failures, 1))).toEqual([250, 500, 1_000, 15_000, 15_000]);
  expect(backoffMs(2, 0)).toBe(500);
});

test("a relay that stops is gone at once, and read_file says how to start one", async () => {
  const dev = await newUser();
  expect((await (await dev.relay(repository())).stop()).code).toBe(0);
  expect(await dev.fail("read_file", { path: "main.mjs" })).toMatchObject({
    code: "no_relay",
    message: expect.stringContaining("dejabug relay"),
  });
});

test("a relay that drops mid-call fails read_file as retryable, and only thins debug_error", async () => {
  const dev = await newUser();
  const dropping = async (call) => {
    const relay = await fakeRelay(dev);
    const [answer] = await Promise.all([call(), relay.nextAsk().then(() => relay.socket.terminate())]);
    return answer;
  };
  expect(await dropping(() => dev.fail("read_file", { path: "a" }))).toMatchObject({
    code: "unavailable",
    retryable: true,
  });
  expect((await dropping(() => dev.debug(trace()))).notes).toEqual([expect.stringContaining("relay disconnected")]);
});

test("a relay's senseless answer is an error, not a crash", async () => {
  const dev = await newUser();
  const relay = await fakeRelay(dev);
  const [error] = await Promise.all([
    dev.fail("read_file", { path: "a" }),
    relay.nextAsk().then((ask) => relay.reply(ask, 42)),
  ]);
  expect(error.code).toBe("unsupported");
});

test("a stored key serves a checkout privately, and never to a team", async () => {
  const root = repository();
  const withStoredKey = ({ key }) => {
    const folder = write(scratch(), { "config.json": JSON.stringify({ api_base: url, api_key: key }) });
    const relay = startCli(["relay"], {
      cwd: join(root, "src"),
      env: { DEJABUG_CONFIG_PATH: join(folder, "config.json") },
    });
    onTestFinished(() => void relay.child.kill("SIGKILL"));
    return relay;
  };
  await withStoredKey(await newUser()).said(`ready: ${root} is project shop`);
  expect(await withStoredKey(await newUser({ team: unique("team") })).ended).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("this checkout is private"),
  });
});

test("a start that cannot work ends with one sentence", async () => {
  const root = repository();
  const readOnly = await newUser({ scopes: ["memory:read"] });
  for (const [env, folder, cause] of [
    [{}, root, "There is no API key"],
    [{ DEJABUG_API_KEY: "wrong" }, root, "unknown here"],
    [{ DEJABUG_API_KEY: readOnly.key }, root, "relay scope"],
    [{ DEJABUG_API_KEY: "key", DEJABUG_API_BASE: "localhost:8790" }, root, "must start with http"],
    [{ DEJABUG_API_KEY: "key" }, join(root, "missing"), "is not a folder"],
  ]) {
    const { code, stderr } = await runCli(["relay", "--root", folder], { env: { DEJABUG_API_BASE: url, ...env } });
    expect([code, stderr.trim().split("\n")]).toEqual([1, [expect.stringContaining(cause)]]);
  }
});
