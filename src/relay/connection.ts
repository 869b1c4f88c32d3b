import WebSocket from "ws";
import type { Account } from "../client/account.ts";
import { timeoutMs } from "../client/gateway.ts";
import { readFailure, unreachable } from "../client/http.ts";
import { createProxyAgent } from "../client/proxy.ts";
import { Failure, type Result } from "../core/failure.ts";
import { parseJson } from "../core/json.ts";
import {
  type Ask,
  CLOSE_BAD_MESSAGE,
  CLOSE_DISMISSED,
  CLOSE_REVOKED,
  FromGateway,
  type FromRelay,
  type Hello,
  MAX_MESSAGE_BYTES,
  PING,
  PING_INTERVAL_MS,
  RELAY_PATH,
  type Welcome,
} from "../core/protocol/messages.ts";
import { describeOldGateway, isTooOld } from "../core/protocol/versions.ts";

const CLOSE_NORMAL = 1000;
const CLOSE_WAIT_MS = 1_000;

/** Its owner disconnected this relay, so nothing may start it again unasked. */
export class Dismissed extends Failure {}

export interface Listener {
  onWelcome(welcome: Welcome): void;
  onAsk(ask: Ask): Promise<Result<unknown>>;
}

/** One socket's life, from dialling to closing. Resolves with why it ended. */
export function connect(account: Account, hello: Hello, listener: Listener, signal: AbortSignal): Promise<Failure> {
  const { origin, token, workspace } = account;
  const query = workspace === undefined ? "" : `?${new URLSearchParams({ workspace })}`;
  const socket = new WebSocket(origin.replace(/^http/, "ws") + RELAY_PATH + query, {
    headers: { Authorization: `Bearer ${token}` },
    agent: createProxyAgent(account),
    maxPayload: MAX_MESSAGE_BYTES,
    // Messages are small, and compressing each would add a millisecond to a debugger's step.
    perMessageDeflate: false,
  });
  const send = (message: FromRelay): void => socket.send(JSON.stringify(message), () => {});

  return new Promise((resolve) => {
    const end = (why: Failure): void => {
      clearTimeout(greeting);
      clearInterval(heartbeat);
      signal.removeEventListener("abort", leave);
      socket.terminate();
      resolve(why);
    };
    const leave = (): void => {
      socket.close(CLOSE_NORMAL);
      setTimeout(() => socket.terminate(), CLOSE_WAIT_MS).unref();
    };
    const fellSilent = (): void => end(new Failure("timeout", `The gateway at ${origin} is not answering.`));

    // A dropped network closes nothing, so silence has to count as the end.
    const greeting = setTimeout(fellSilent, timeoutMs());
    let heard = true;
    const heartbeat = setInterval(() => {
      if (socket.readyState !== WebSocket.OPEN) return;
      if (!heard) return fellSilent();
      heard = false;
      socket.send(PING, () => {});
    }, PING_INTERVAL_MS);

    signal.addEventListener("abort", leave);
    socket.on("open", () => send(hello));
    socket.on("unexpected-response", async (_request, response) => end(await readFailure(origin, response)));
    socket.on("error", (error) => end(unreachable(origin, error)));
    socket.on("close", (code, reason) => end(explainClose(code, reason.toString())));
    socket.on("message", async (data) => {
      heard = true;
      const message = parseJson(FromGateway, data.toString());
      if (message?.type === "ask") send({ type: "reply", id: message.id, result: await listener.onAsk(message) });
      if (message?.type !== "welcome") return;
      if (isTooOld(message.version)) return end(new Failure("unsupported", describeOldGateway(origin)));
      clearTimeout(greeting);
      listener.onWelcome(message);
    });
  });
}

function explainClose(code: number, reason: string): Failure {
  if (code === CLOSE_DISMISSED) return new Dismissed("refused", reason);
  if (code === CLOSE_REVOKED) return new Failure("unauthorized", `${reason} \`dejabug status\` shows what is in use.`);
  if (code === CLOSE_BAD_MESSAGE) return new Failure("unsupported", `The gateway closed the connection: ${reason}`);
  return new Failure("unavailable", "The connection to the gateway was lost.");
}
