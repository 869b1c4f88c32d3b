import type { IncomingMessage, ServerResponse } from "node:http";

const UNCACHED = { "cache-control": "no-store", "x-content-type-options": "nosniff" };

export function answer(response: ServerResponse, status: number, text: string): void {
  response.writeHead(status, { ...UNCACHED, "content-type": "text/plain; charset=utf-8" }).end(`${text}\n`);
}

/** For while there is no dev server to ask. As a page, it reloads itself. */
export function answerWaiting(request: IncomingMessage, response: ServerResponse, why: string): void {
  const status = 503;
  response.setHeader("retry-after", 1);
  if (request.method !== "GET" || !request.headers.accept?.includes("text/html")) {
    answer(response, status, why);
    return;
  }
  response.writeHead(status, { ...UNCACHED, "content-type": "text/html; charset=utf-8" }).end(`<!doctype html>
<html lang="en">
<meta http-equiv="refresh" content="1">
<meta name="color-scheme" content="light dark">
<title>Waiting for the dev server</title>
<body style="font: 1rem/1.5 system-ui; max-width: 36rem; margin: 20vh auto; padding: 0 1rem">
<h1>Waiting for the dev server</h1>
<p>${why.replace(/[&<]/g, (char) => `&#${char.charCodeAt(0)};`)}</p>
<p>This page tries again every second. If it stays, look at the terminal in which <code>dejabug serve</code> runs.</p>
`);
}
