import type { GatewayAddress } from "../../../test/support/gateway.ts";
import type { Env } from "./machine.ts";
import type { Peer } from "./peer-install.ts";

/** What every measurement shares. */
export interface Bench {
  gateway: GatewayAddress;
  peer: Peer | undefined;
  env: Env;
  scratch: string;
  runs: number;
}
