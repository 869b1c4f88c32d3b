import { encoded, sha256 } from "embedded:tarball";
import { Hono } from "hono";
import { etag } from "hono/etag";
import { base64url } from "jose";
import type { AppEnv } from "../http/env.ts";

/** The CLI that was built with this Worker. It is the same for everyone, and needed before anyone can sign in. */
export const download = new Hono<AppEnv>().get("/dejabug.tgz", etag(), () => {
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
