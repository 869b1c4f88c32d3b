import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json, text } from "node:stream/consumers";
import Provider from "oidc-provider";
import type { TestProject } from "vitest/node";
import { localhostCertificate } from "../../support/certificate.ts";
import { launchGateway } from "../../support/gateway.ts";

const APP = { client_id: "dejabug", client_secret: "a secret: with +/= in it" };

/** A gateway, with a real OIDC provider, a stand-in for GitHub, and a host for clients' documents, all on loopback. */
export default async function setup(project: TestProject) {
  const folder = mkdtempSync(join(tmpdir(), "dejabug-tls-"));
  const certificate = localhostCertificate(folder);
  const documents = documentHost();
  const servers = [
    createServer(),
    createServer(github()),
    createTlsServer(certificate, documents),
    createServer(documents),
  ];
  const [oidcPort, githubPort, documentPort, controlPort] = await Promise.all(
    servers.map(async (server) => {
      await once(server.listen(0, "127.0.0.1"), "listening");
      return server.address().port;
    }),
  );

  // Another site than the gateway's 127.0.0.1, so that a browser applies its cross-site cookie rules.
  const issuer = `http://localhost:${oidcPort}`;
  const { url, dataDir, remove } = await launchGateway({
    DEJABUG_OIDC_ISSUER: issuer,
    DEJABUG_OIDC_NAME: "Acme SSO",
    DEJABUG_OIDC_CLIENT_ID: APP.client_id,
    DEJABUG_OIDC_CLIENT_SECRET: APP.client_secret,
    DEJABUG_GITHUB_URL: `http://127.0.0.1:${githubPort}`,
    DEJABUG_GITHUB_CLIENT_ID: APP.client_id,
    DEJABUG_GITHUB_CLIENT_SECRET: APP.client_secret,
    DEJABUG_TRUSTED_CLIENT_HOSTS: `localhost:${documentPort}`,
    NODE_EXTRA_CA_CERTS: certificate.path,
  });
  servers[0].on("request", oidc(issuer, url).callback());
  project.provide("gateway", { url, dataDir });
  project.provide("documents", {
    origin: `https://localhost:${documentPort}`,
    control: `http://127.0.0.1:${controlPort}`,
    certificate: certificate.path,
  });

  return async () => {
    await remove();
    for (const server of servers) server.close().closeAllConnections();
    rmSync(folder, { recursive: true });
  };
}

/** Anyone signs in, as `subject,address,verified`. */
function oidc(issuer: string, gateway: string) {
  return new Provider(issuer, {
    clients: [{ ...APP, redirect_uris: [`${gateway}/sign-in/oidc/callback`] }],
    claims: { email: ["email", "email_verified"] },
    pkce: { required: () => true },
    ttl: { AccessToken: 60, Grant: 60, IdToken: 60, Interaction: 60, Session: 60 },
    findAccount(_, accountId) {
      const [, email, verified] = accountId.split(",");
      return { accountId, claims: () => ({ sub: accountId, email, email_verified: verified === "verified" }) };
    },
  });
}

/** GitHub's web flow, as its documentation describes it. A test says who signs in with an `as` parameter. */
function github() {
  const codes = new Map();
  return async (request, response) => {
    const { pathname, searchParams: query } = new URL(request.url, "http://github");
    const reply = (body: object) => response.end(JSON.stringify(body));
    if (pathname === "/login/oauth/authorize") {
      const code = randomUUID();
      codes.set(code, Object.fromEntries(query));
      const back = `${query.get("redirect_uri")}?${new URLSearchParams({ code, state: query.get("state") })}`;
      return response.writeHead(302, { Location: back }).end();
    }
    if (pathname === "/login/oauth/access_token") {
      const sent = Object.fromEntries(new URLSearchParams(await text(request)));
      const asked = codes.get(sent.code);
      const challenge = createHash("sha256").update(sent.code_verifier).digest("base64url");
      const isRight = sent.client_secret === APP.client_secret && asked?.code_challenge === challenge;
      return reply(isRight ? { access_token: sent.code } : { error: "bad_verification_code" });
    }
    if (!request.headers["user-agent"]) return response.writeHead(403).end();
    const { id, email, verified } = JSON.parse(codes.get(request.headers.authorization.slice("Bearer ".length)).as);
    const emails = [
      { email: "second@example.com", primary: false, verified: true },
      { email, primary: true, verified },
    ];
    return reply(pathname === "/api/v3/user" ? { id } : emails);
  };
}

/** Serves what a test has PUT, and tells a POST how often that was fetched. */
function documentHost() {
  const stored = new Map();
  return async (request, response) => {
    if (request.method === "PUT") stored.set(request.url, { ...(await json(request)), fetches: 0 });
    const document = stored.get(request.url) ?? { status: 404 };
    if (request.method !== "GET") return response.end(String(document.fetches));
    document.fetches++;
    if (document.stalls) return response.write("{");
    response.writeHead(document.status ?? 200, document.headers).end(document.body);
  };
}
