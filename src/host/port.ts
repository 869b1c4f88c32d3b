import { once } from "node:events";
import { createServer, isIPv6, type Server } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure, getErrorCode } from "../core/failure.ts";

interface ReservedPort {
  /** What to listen on, as `ip:port`. */
  address: string;
  /** Reaches that address from this machine. */
  url: string;
  release(): void;
}

const LOOPBACK_OF_WILDCARD: Record<string, string> = { "0.0.0.0": "127.0.0.1", "::": "::1" };
const RETRY_MS = 50;

/**
 * Holds a port until workerd is ready for it, so that a clash shows before the slow steps. Port 0 picks a free one.
 * A port that is in use is waited for until `deadline`.
 */
export async function reservePort(host: string, port: number, deadline: number): Promise<ReservedPort> {
  const server = createServer((socket) => socket.destroy());
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    const code = getErrorCode(error);
    if (code === "EADDRINUSE" && Date.now() < deadline)
      return sleep(RETRY_MS).then(() => reservePort(host, port, deadline));
    throw new Failure("invalid_argument", describeListenError(code, host, port), { cause: error });
  }
  const bound = getAddress(server);
  return {
    address: authority(bound.address, bound.port),
    url: `http://${authority(LOOPBACK_OF_WILDCARD[bound.address] ?? bound.address, bound.port)}`,
    release: () => void server.close(),
  };
}

export function getAddress(server: Server): { address: string; port: number } {
  const address = server.address();
  if (address === null || typeof address === "string") throw new Error("The server is not listening on a TCP port.");
  return address;
}

function authority(ip: string, port: number): string {
  return isIPv6(ip) ? `[${ip}]:${port}` : `${ip}:${port}`;
}

function describeListenError(code: string | undefined, host: string, port: number): string {
  if (code === "EADDRINUSE")
    return `Port ${port} is already in use: stop what is listening there, or choose another with --port.`;
  if (code === "EACCES") return `This user may not listen on port ${port}: choose another with --port.`;
  if (code === "ERR_SOCKET_BAD_PORT") return `${port} is not a port: give --port a number from 0 to 65535.`;
  return `Cannot listen on ${host} (${code}): give --host an address of this machine.`;
}
