import { CLI_CLIENT_ID } from "../../../core/oauth/client.ts";
import { ALL_SCOPES, SCOPES, type Scope } from "../../../core/principal.ts";
import { getGatewayOrigin, parseResource } from "../../http/addresses.ts";
import type { Incoming } from "../../http/env.ts";

type OAuthCode =
  | "invalid_request"
  | "invalid_client"
  | "invalid_grant"
  | "invalid_scope"
  | "invalid_target"
  | "invalid_redirect_uri"
  | "invalid_client_metadata"
  | "unauthorized_client"
  | "unsupported_grant_type"
  | "unsupported_response_type"
  | "access_denied"
  | "authorization_pending"
  | "slow_down"
  | "expired_token";

/** A refusal with one of OAuth's error codes. Clients act on the code: `invalid_grant` makes one throw its tokens away. */
export class OAuthError extends Error {
  override readonly name = "OAuthError";
  readonly code: OAuthCode;

  constructor(code: OAuthCode, description: string) {
    super(description);
    this.code = code;
  }
}

/** RFC 6749 §3.1: an empty parameter is an absent one, and none may be sent twice. */
export class Parameters {
  readonly #all: URLSearchParams;

  constructor(all: URLSearchParams) {
    this.#all = all;
  }

  optional(name: string): string | undefined {
    const [value, ...more] = this.#all.getAll(name);
    if (more.length > 0) throw new OAuthError("invalid_request", `${name} was sent more than once.`);
    return value || undefined;
  }

  repeatable(name: string): string[] {
    return this.#all.getAll(name).filter(Boolean);
  }

  required(name: string): string {
    const value = this.optional(name);
    if (!value) throw new OAuthError("invalid_request", `${name} is required.`);
    return value;
  }
}

/** Clients ask for scopes that mean nothing here, such as `offline_access`. Asking for none of ours is asking for all. */
export function parseScopes(parameters: Parameters, clientId: string): Scope[] {
  const words = parameters.optional("scope")?.split(" ") ?? [];
  const offered = clientId === CLI_CLIENT_ID ? ALL_SCOPES : SCOPES;
  const asked = offered.filter((scope) => words.includes(scope));
  return asked.length > 0 ? asked : [...SCOPES];
}

/** RFC 8707 lets this repeat, and Codex does send it twice. */
export function parseRequestedResource(c: Incoming, parameters: Parameters): string | undefined {
  const asked = new Set(parameters.repeatable("resource").map((address) => parseResource(c, address)));
  const [resource] = asked;
  if (asked.size > 1 || asked.has(undefined)) {
    const example = `${getGatewayOrigin(c)}/mcp`;
    throw new OAuthError("invalid_target", `resource must be one MCP address of this gateway, as ${example} is.`);
  }
  return resource;
}
