import type { Readable, Writable } from "node:stream";

const HEADER_END = "\r\n\r\n";
const HEADER_BYTES = 8 * 1024;
const MESSAGE_BYTES = 64 * 1024 * 1024;

/** One write, since a header sent alone would wait on TCP's delayed acknowledgement. */
export function writeMessage(stream: Writable, message: object): void {
  const body = JSON.stringify(message);
  stream.write(`Content-Length: ${Buffer.byteLength(body)}${HEADER_END}${body}`);
}

/** Hands over each message's text. Destroys the stream when what arrives is not framed as the protocol says. */
export function readMessages(stream: Readable, onMessage: (text: string) => void): void {
  let unread: Buffer = Buffer.alloc(0);
  stream.on("data", (chunk: Buffer) => {
    unread = Buffer.concat([unread, chunk]);
    for (let headerEnd = unread.indexOf(HEADER_END); headerEnd >= 0; headerEnd = unread.indexOf(HEADER_END)) {
      const length = Number(/Content-Length: *(\d+)/i.exec(unread.toString("latin1", 0, headerEnd))?.[1]);
      if (Number.isNaN(length) || length > MESSAGE_BYTES) return void stream.destroy();
      const start = headerEnd + HEADER_END.length;
      if (unread.length < start + length) return;
      const text = unread.toString("utf8", start, start + length);
      unread = unread.subarray(start + length);
      onMessage(text);
    }
    if (unread.length > HEADER_BYTES) stream.destroy();
  });
}
