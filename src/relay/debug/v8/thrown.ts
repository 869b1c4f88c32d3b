import * as z from "zod";
import { preview } from "../../../core/debug/preview.ts";
import { startOf } from "../../../core/debug/value.ts";
import { digest } from "../../../core/digest.ts";
import type { Thrown } from "../debuggee.ts";
import type { Channel } from "./channel.ts";
import { Members } from "./members.ts";
import { type Paused, RemoteObject } from "./protocol.ts";
import { ValueReader, withoutStack } from "./values.ts";

const MESSAGE_CHARS = 300;

const Exception = RemoteObject.extend({ uncaught: z.boolean().default(false) });
export type Exception = z.infer<typeof Exception>;

export function exceptionOf({ reason, data }: Paused): Exception | undefined {
  return reason === "exception" || reason === "promiseRejection" ? Exception.safeParse(data).data : undefined;
}

export async function describeThrown(
  exception: Exception,
  paused: Paused,
  channel: Channel,
  thread: string,
): Promise<Thrown> {
  const members = new Members(channel);
  const { className, type, subtype, description = "", uncaught: isUncaught } = exception;
  if (subtype !== "error") {
    const message = preview({ name: "", value: await new ValueReader(members).value(exception) }, MESSAGE_CHARS);
    return { type: className ?? type, message, isUncaught };
  }

  const handler = paused.callFrames[0]?.scopeChain.find((scope) => scope.type === "catch");
  const [own, handled] = await Promise.all([members.all(exception), handler && members.all(handler.object)]);
  const field = (wanted: string): RemoteObject | undefined => own.result.find(({ name }) => name === wanted)?.value;
  const message = field("message")?.value;
  const cause = field("cause") ?? handled?.result[0]?.value;
  // An error's description holds the stack from when it was made, which throwing it on does not change.
  return {
    type: className ?? "Error",
    message: typeof message === "string" ? startOf(message) : withoutStack(description).replace(/^\w+:? ?/, ""),
    isUncaught,
    identity: digest(thread + description),
    causeIdentity: cause?.subtype === "error" ? digest(thread + cause.description) : undefined,
  };
}
