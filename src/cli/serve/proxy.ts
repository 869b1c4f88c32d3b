import { Failure } from "../../core/failure.ts";
import type { Checkout, Served } from "../../relay/checkout.ts";
import { startPageProxy } from "../../relay/page/proxy.ts";

/** Below the ports that systems hand out at random. */
const USUAL_PORTS = { first: 20_000, count: 10_000 };

export interface ProxyOptions {
  port?: number;
  proxy: boolean;
}

/** The proxy between a browser and the dev server. With --no-proxy, it takes only the Vite plugin's reports. */
interface ServerProxy extends Served {
  env: Record<string, string>;
  /** The dev server's address through the proxy. Undefined with --no-proxy, or until the server is found. */
  proxiedUrl(): string | undefined;
  close(): Promise<void>;
}

export async function openProxy(
  { root, capture }: Checkout,
  { port, proxy: isProxied }: ProxyOptions,
  upstream: () => URL | undefined,
): Promise<ServerProxy> {
  const start = (at: number): ReturnType<typeof startPageProxy> =>
    startPageProxy({
      root,
      port: at,
      upstream: () => upstream()?.origin,
      onlyReports: !isProxied,
      onSignal: (signal) => capture.signal(signal),
    });
  // Browser storage is per port, so each folder gets the same port every time.
  const usual = USUAL_PORTS.first + (Number.parseInt(root.id.slice(0, 8), 16) % USUAL_PORTS.count);
  const proxy = await (port === undefined ? start(usual).catch(() => start(0)) : start(port));
  const proxiedUrl = (): string | undefined => {
    const path = upstream()?.pathname;
    return isProxied && path ? proxy.origin + path : undefined;
  };
  return {
    env: proxy.env,
    proxiedUrl,
    url: () => proxiedUrl() ?? upstream()?.href,
    origins: () => [proxiedUrl(), upstream()].flatMap((url) => (url ? new URL(url).origin : [])),
    close: () => proxy.close(),
  };
}

export function parseUpstream(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw new Failure("invalid_argument", "--upstream takes the dev server's address, such as http://localhost:3000.");
}
