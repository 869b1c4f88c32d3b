import { encoded, sha256 } from "embedded:tarball";
import { Hono } from "hono";
import { etag } from "hono/etag";
import { base64url } from "jose";
import { Failure } from "../core/failure.ts";
import { RELAY_PATH } from "../core/protocol/messages.ts";
import { VERSION } from "../core/version.ts";
import { admin } from "./api/admin.ts";
import { api, connectRelay } from "./api/routes.ts";
import { authenticate, requireAdmin } from "./auth/authenticate.ts";
import { requireTrustedHost, requireTrustedOrigin } from "./auth/trusted-hosts.ts";
import { type AppEnv, checkSettings } from "./http/env.ts";
import { errorResponse } from "./http/failures.ts";
import { identifyRequest } from "./http/request-log.ts";
import { serveMcp } from "./mcp/server.ts";
import { ENDPOINTS } from "./mcp/tools/registry.ts";
import { oauth } from "./oauth/routes.ts";
import { getRoutedPath } from "./web/pages/browser-path.ts";
import { missingPage, pages } from "./web/routes.tsx";

export const app = new Hono<AppEnv>({ getPath: getRoutedPath });

app.use(identifyRequest);
app.use((c, next) => {
  checkSettings(c.env);
  return next();
});

// A load balancer asks by address, so these two come before the Host check. Neither wakes Postgres.
app.get("/health", (c) => c.json({ status: "ok" }));
app.get("/version", (c) => c.json({ name: "dejabug", version: VERSION, deployment: c.env.DEJABUG_DEPLOYMENT }));

app.use(requireTrustedHost);

// The CLI that was built with this Worker. It is the same for everyone, and needed before anyone can sign in.
app.get("/dejabug.tgz", etag(), () => {
  const bytes = base64url.decode(encoded);
  return new Response(bytes, {
    headers: {
      "Content-Type": "application/gzip",
      "Content-Length": String(bytes.length),
      // The address outlives a deploy, so npm and any proxy must ask again before they use their copy.
      "Cache-Control": "public, no-cache",
      ETag: `"${sha256}"`,
    },
  });
});

// These have their own rules for browsers: the first are open to any origin, and the second to ours alone.
app.route("/", oauth);
app.route("/", pages);

app.use(requireTrustedOrigin);

for (const endpoint of ENDPOINTS) app.all(endpoint.path, authenticate, serveMcp(endpoint));
app.get(RELAY_PATH, authenticate, connectRelay);
app.use("/api/*", authenticate);
app.route("/api", api);
app.use("/admin/*", requireAdmin);
app.route("/admin", admin);

app.route("/", missingPage);
app.notFound((c) => errorResponse(new Failure("not_found", "Nothing is served here. MCP clients connect to /mcp."), c));
app.onError(errorResponse);
