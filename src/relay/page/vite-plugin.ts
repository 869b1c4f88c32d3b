import { type IncomingMessage, type ServerResponse, request as send } from "node:http";
import { pipeline } from "node:stream";
import { answer } from "./http/answers.ts";
import { Injector } from "./http/inject.ts";
import { OWN_PATH, PORT_VARIABLE, TOKEN_HEADER } from "./wire.ts";

/**
 * The headers that the proxy checks. They are forwarded unchanged, so a webview is held to the same rules as any page.
 */
const FORWARDED_HEADERS = ["origin", "sec-fetch-site", "user-agent", "content-length", TOKEN_HEADER];
const LOOPBACK_PEER = /^(?:::1$|(?:::ffff:)?127\.)/;

type Middleware = (request: IncomingMessage, response: ServerResponse, next: () => void) => void;

/** The parts of Vite's own types that this uses. */
interface DevServer {
  config: { html?: { cspNonce?: string } };
  middlewares: { use(middleware: Middleware): unknown };
}

interface Plugin {
  name: string;
  apply: "serve";
  configureServer?(server: DevServer): void;
  transformIndexHtml?: { order: "post"; handler(html: string): string };
}

/** Captures pages that load straight from Vite, as Tauri's and Electron's do. Idle unless `dejabug serve` started Vite. */
export default function dejabug(): Plugin {
  const port = Number(process.env[PORT_VARIABLE]);
  const idle: Plugin = { name: "dejabug", apply: "serve" };
  if (!Number.isInteger(port) || port < 1 || port > 65_535) return idle;

  const source = `localhost:*${OWN_PATH} 127.0.0.1:*${OWN_PATH}`;
  let nonce: string | undefined;
  return {
    ...idle,
    configureServer({ config, middlewares }) {
      nonce = config.html?.cspNonce;
      middlewares.use((request, response, next) =>
        request.url?.startsWith(OWN_PATH) ? passToProxy(port, request, response) : next(),
      );
    },
    transformIndexHtml: { order: "post", handler: (html) => new Injector({ source, nonce }).push(html, true) },
  };
}

function passToProxy(port: number, request: IncomingMessage, response: ServerResponse): void {
  // With `--host`, Vite can be reached from other machines, which the proxy cannot.
  if (!LOOPBACK_PEER.test(request.socket.remoteAddress ?? "")) {
    answer(response, 403, "Dejabug captures only pages on this machine.");
    return;
  }
  const { method, url: path, headers: given } = request;
  const judged = Object.entries(given).filter(([name]) => FORWARDED_HEADERS.includes(name));
  const headers = { ...Object.fromEntries(judged), host: String(given.host ?? given[":authority"]) };
  const onward = send({ host: "127.0.0.1", port, method, path, headers, agent: false }, (reply) => {
    const { connection: _, "transfer-encoding": __, ...kept } = reply.headers;
    // Vite's CORS lets in every page on localhost.
    response.removeHeader("access-control-allow-origin");
    pipeline(reply, response.writeHead(reply.statusCode ?? 502, kept), () => undefined);
  });
  onward.on("error", () => response.headersSent || answer(response, 502, "`dejabug serve` has stopped."));
  request.on("error", () => onward.destroy()).pipe(onward);
}
