import { createServer } from "node:http";
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as OldTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, inject, onTestFinished, test } from "vitest";
import { listen } from "../support/listen.ts";
import { trace } from "../support/projects.ts";
import { newUser, unique } from "../support/users.ts";
import { PASSWORD, person } from "../support/visitor.ts";
import { newPage } from "./support/chromium.ts";
import { publish } from "./support/documents.ts";
import { oauthAt } from "./support/oauth.ts";

const { url } = inject("gateway");
const oauth = oauthAt();
const INFO = { name: "test", version: "1" };

/** A page on another site. */
async function site(html = "Back in the app") {
  const server = createServer((_, response) => response.writeHead(200, { "Content-Type": "text/html" }).end(html));
  return `http://localhost:${await listen(server)}`;
}

/** The storage that the SDK asks of an app. */
function authProvider(redirectUrl: string, clientMetadataUrl?: string) {
  const saved = {};
  const kept = (name: string) => ({
    [name]: () => saved[name],
    [`save${name[0].toUpperCase()}${name.slice(1)}`]: (value) => void Object.assign(saved, { [name]: value }),
  });
  return {
    saved,
    redirectUrl,
    clientMetadataUrl,
    clientMetadata: { client_name: "SDK app", redirect_uris: [redirectUrl] },
    redirectToAuthorization: (address: URL) => void Object.assign(saved, { address }),
    ...Object.assign(...["clientInformation", "tokens", "codeVerifier", "discoveryState"].map(kept)),
  };
}

const modern = () => new Client(INFO, { versionNegotiation: { mode: { pin: "2026-07-28" } } });

test.for([
  ["the v2 SDK", "registration", "/mcp", modern, StreamableHTTPClientTransport],
  ["the v2 SDK", "a metadata document", "/mcp/core", modern, StreamableHTTPClientTransport],
  ["the 1.x SDK", "registration", "/mcp/", () => new OldClient(INFO), OldTransport],
])(
  "%s, by %s, gets from the URL %s to a tool call and a refresh",
  async ([, how, path, newClient, Transport], context) => {
    const page = await newPage(context);
    const team = unique("team");
    await (await newUser({ team })).teach(trace(), "The team's own fix");
    const { email } = await person({ team });
    const callback = `${await site()}/callback`;
    const document =
      how === "registration" ? undefined : await publish({ redirect_uris: ["http://localhost/callback"] });
    const provider = authProvider(callback, document?.id);
    const transport = () => new Transport(new URL(url + path), { authProvider: provider });

    const first = transport();
    await expect(newClient().connect(first)).rejects.toSatisfy(
      (error) => error instanceof UnauthorizedError || /Unauthorized/.test(error.message),
    );
    await page.goto(provider.saved.address.href);
    await page.getByLabel("Email").fill(email);
    await page.getByLabel("Password").fill(PASSWORD);
    await page.keyboard.press("Enter");
    await page.getByLabel(team).check();
    expect(await page.locator("main").innerText()).toContain(new URL(callback).host);
    await page.getByRole("button", { name: "Allow" }).click();
    await page.getByText("Back in the app").waitFor();
    const answer = new URL(page.url()).searchParams;
    await first.finishAuth(Transport === OldTransport ? answer.get("code") : answer);
    expect(provider.saved.clientInformation.client_id).toMatch(document?.id ?? /^app_/);

    const client = newClient();
    await client.connect(transport());
    onTestFinished(() => client.close());
    const lookUp = () => client.callTool({ name: "lookup_error", arguments: { errorText: trace() } });
    expect((await lookUp()).structuredContent.fix.text).toBe("The team's own fix");

    const spent = provider.saved.tokens.refresh_token;
    provider.saved.tokens = { ...provider.saved.tokens, access_token: "lost" };
    expect((await lookUp()).structuredContent.state).toBe("confirmed");
    expect(provider.saved.tokens.refresh_token).not.toBe(spent);
  },
);

test.for([
  ["verified", "Connect Test app?"],
  ["unverified", "No account here is linked to that sign-in"],
])("at a real OIDC provider, an address that is %s leads to: %s", async ([verified, outcome], context) => {
  const page = await newPage(context);
  const { email } = await newUser();
  await page.goto(url + oauth.request((await oauth.register()).client_id).url);
  await page.getByRole("button", { name: "Continue with Acme SSO" }).click();
  await page.locator("[name=login]").fill(`${unique("subject")},${email},${verified}`);
  await page.locator("[name=password]").fill("any");
  await page.getByRole("button", { name: "Sign-in" }).click();
  await page.getByRole("button", { name: "Continue" }).click();
  await page.waitForURL(`${url}/**`);
  expect(await page.locator("main").innerText()).toContain(outcome);
});

test("every page fits a small phone, even with long names, and shows a client's name as text", async (context) => {
  const page = await newPage(context, { viewport: { width: 320, height: 568 } });
  const team = unique("t".repeat(50));
  const owner = await oauth.login(await person({ team }));
  const invitation = await owner.api(`/teams/${team}/invite`, { email: `${unique("x".repeat(60))}@example.com` });
  const name = `<img src=x>${"W".repeat(150)}`;
  const consent = url + oauth.request((await oauth.register({ client_name: name })).client_id).url;
  const device = await oauth.post("/oauth/device", { client_id: "dejabug-cli" });
  const overflowAt = async (address: string) => {
    await page.goto(address);
    return page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  };

  expect([await overflowAt(`${url}/sign-in`), await overflowAt(invitation.url)]).toEqual([0, 0]);
  await page.getByLabel("New password").fill(PASSWORD);
  await page.getByRole("button", { name: "Create account and join" }).click();
  await page.getByRole("heading", { name: "Overview" }).waitFor();
  expect(page.url().replace(/\/dejabug-\w+/, "")).toBe(`${url}/w/${team}`);
  for (const address of [url, `${url}/account`, device.verification_uri, device.verification_uri_complete, consent]) {
    expect(await overflowAt(address), address).toBe(0);
  }
  expect(await page.getByRole("heading").innerText()).toBe(`Connect ${name}?`);
});

test("another site cannot frame a page", async (context) => {
  const page = await newPage(context);
  page.removeAllListeners("console");
  await page.goto(await site(`<iframe src="${url}/sign-in"></iframe>`));
  expect(page.frames()).toHaveLength(2);
  expect(await page.frames()[1].getByLabel("Password").count()).toBe(0);
});
