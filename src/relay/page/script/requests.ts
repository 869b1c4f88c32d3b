import type { EventSender } from "./event-sender.ts";
import { captureStack, readText } from "./render.ts";

interface Call {
  method: string;
  address: string;
  frames: () => string;
}

/** A status of 0 is a failure of the network, or a refusal by CORS: a page cannot tell which. */
type Settle = (call: Call, status: number) => void;

export function watchRequests(sender: EventSender): void {
  const settle: Settle = ({ method, address, frames }, status) => {
    // Leaving a page fails whatever it was waiting for.
    if (status === 0 ? sender.isLeaving : status < 400) return;
    // Worded as Chromium's console has it, so that a copy from there is the same error.
    sender.add("request", "error", () => ({
      text: `${method.toUpperCase()} ${cleanAddress(address)} ${status || "net::ERR_FAILED"}\n${frames()}`.trim(),
    }));
  };
  watchFetch(settle);
  watchXhr(settle);
  watchResources(sender, settle);
}

/** With no credentials, query or fragment, and none of a `data:` address's content. */
function cleanAddress(address: string): string {
  try {
    const { protocol, host, pathname } = new URL(address, document.baseURI);
    return host ? `${protocol}//${host}${pathname}` : protocol;
  } catch {
    return "(an invalid address)";
  }
}

function readAddress(address: unknown): string {
  if (typeof address !== "object" || address === null) return typeof address === "string" ? address : "";
  return readText(address, address instanceof Request ? "url" : "href");
}

function watchFetch(settle: Settle): void {
  window.fetch = new Proxy(window.fetch, {
    apply(original, self, values: unknown[]) {
      const answer: Promise<Response> = Reflect.apply(original, self, values);
      const [input, options] = values;
      const readMethod = (from: unknown): string => (typeof from === "object" && from ? readText(from, "method") : "");
      const method = readMethod(options) || readMethod(input) || "GET";
      const call = { method, address: readAddress(input), frames: captureStack() };
      // The page gets the derived promise: a handler on its own would keep a rejection from counting as unhandled.
      return answer.then(
        (response) => {
          if (response.status > 0) settle(call, response.status);
          return response;
        },
        (error: unknown) => {
          // Anything else is the reason for which the page aborted it.
          if (error instanceof TypeError || (error instanceof DOMException && error.name === "TimeoutError"))
            settle(call, 0);
          throw error;
        },
      );
    },
  });
}

function watchXhr(settle: Settle): void {
  const { prototype } = XMLHttpRequest;
  const calls = new WeakMap<XMLHttpRequest, Call>();
  function onEnd(this: XMLHttpRequest): void {
    const call = calls.get(this);
    if (call) settle(call, this.status);
  }
  prototype.open = new Proxy(prototype.open, {
    apply(original, request: XMLHttpRequest, values: unknown[]) {
      Reflect.apply(original, request, values);
      calls.set(request, { method: readAddress(values[0]), address: readAddress(values[1]), frames: captureStack() });
      // A capturing listener runs before the page's own handler, which may reopen the request.
      for (const type of ["load", "error", "timeout"]) request.addEventListener(type, onEnd, true);
    },
  });
  prototype.send = new Proxy(prototype.send, {
    apply(original, request: XMLHttpRequest, values: unknown[]) {
      const call = calls.get(request);
      if (call) call.frames = captureStack();
      return Reflect.apply(original, request, values);
    },
  });
}

function watchResources(sender: EventSender, settle: Settle): void {
  const onError = ({ target }: Event): void => {
    if (!(target instanceof Element)) return;
    const address = readText(target, "currentSrc") || readText(target, "src") || readText(target, "href");
    if (!address) return;
    const timing = performance.getEntriesByName(address, "resource").at(-1);
    const status = timing && "responseStatus" in timing ? Number(timing.responseStatus) : 0;
    const imports = readText(target, "type") === "module" ? ", or a module that it imports" : "";
    if (status >= 400) settle({ method: "GET", address, frames: () => "" }, status);
    else if (!sender.isLeaving)
      sender.add("request", "error", () => ({
        text: `Failed to load <${target.localName}> ${cleanAddress(address)}${imports}`,
      }));
  };
  // These do not bubble.
  addEventListener("error", onError, true);
}
