import { once } from "node:events";
import type { Socket } from "node:net";
import WebSocket from "ws";
import { Failure, getErrorMessage } from "../../../core/failure.ts";
import { Channel } from "./channel.ts";

const HANDSHAKE_MS = 5_000;
/** How every frame that we send to Node begins: final, text, masked, and a 64-bit length whose high half is zero. */
const FRAME_START = Buffer.from([0x81, 0xff, 0, 0, 0, 0]);

/** A channel over the WebSocket of an inspector that was already listening. */
export async function openInspector(url: string, isNode: boolean): Promise<Channel> {
  const socket = new WebSocket(url, { perMessageDeflate: false, handshakeTimeout: HANDSHAKE_MS, maxPayload: 0 });
  let send = (text: string): void => socket.send(text, () => {});
  if (isNode) socket.once("upgrade", (response) => (send = promptingSender(response.socket)));

  const channel = new Channel((text) => send(text));
  socket.on("message", (data) => channel.receive(data.toString()));
  socket.on("close", () => channel.close()).on("error", () => {});
  channel.onClose(() => socket.terminate());
  await once(socket, "open").catch((error: unknown) => {
    throw new Failure("unavailable", `The inspector would not take the connection: ${getErrorMessage(error)}`);
  });
  return channel;
}

/**
 * Node holds each small write until the last is acknowledged, and our side delays acknowledgements by 40 ms unless it
 * has data to send. So each chunk that arrives is answered with one byte of our next frame, which is always the same.
 */
function promptingSender(socket: Socket): (text: string) => void {
  let sentAhead = 0;
  const prompt = (): void => {
    if (sentAhead < FRAME_START.length) socket.write(FRAME_START.subarray(sentAhead, ++sentAhead));
  };
  // Listening now would start the flow before `ws` is there to read it.
  setImmediate(() => socket.on("data", prompt));

  return (text) => {
    const payload = Buffer.from(text);
    // The rest of the length, then a mask of zeros.
    const lengthAndMask = Buffer.alloc(8);
    lengthAndMask.writeUInt32BE(payload.length);
    socket.write(Buffer.concat([FRAME_START.subarray(sentAhead), lengthAndMask, payload]));
    sentAhead = 0;
  };
}
