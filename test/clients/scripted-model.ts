import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { listen } from "../support/listen.ts";

/** Stands in for a model API. Each request to `path` gets the next of `turns`, as server-sent events. */
export async function scriptedModel(path: string, turns: { type: string }[][]) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const events = request.url.split("?")[0] === path && turns[requests.length];
    if (!events) return response.writeHead(400).end(`The script has no answer to ${request.url}.`);
    requests.push(await json(request));
    response.writeHead(200, { "Content-Type": "text/event-stream" });
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
  });
  return { url: `http://127.0.0.1:${await listen(server)}`, requests };
}
