import { expect, test } from "vitest";
import { isSafeRedirect, redirectMatches } from "../../../src/core/oauth/client.ts";

test.each([
  "JavaScript:alert(1)",
  " javascript:alert(1)",
  "java\tscript:alert(1)",
  "file:///etc/passwd",
  "http://127.0.0.1.evil.example/cb",
  "https://claude.ai@evil.example/cb",
  "https://app.example/cb#",
  "https://app.example/cb\r\nSet-Cookie: a=b",
  "/relative",
])("%j is no safe redirect", (uri) => {
  expect(isSafeRedirect(uri)).toBe(false);
});

test.each([
  ["https://app.example/cb", "https://app.example:8443/cb"],
  ["https://app.example/cb", "https://APP.example/cb"],
  ["https://localhost/cb", "https://localhost:8443/cb"],
  ["http://localhost/cb", "http://localhost:99999/cb"],
  ["http://localhost", "http://localhost:80.evil.example"],
])("%s does not admit %s", (registered, asked) => {
  expect(redirectMatches(registered, asked)).toBe(false);
});
