export const OAUTH_PATHS = {
  authorize: "/oauth/authorize",
  token: "/oauth/token",
  register: "/oauth/register",
  revoke: "/oauth/revoke",
  device: "/oauth/device",
  keys: "/.well-known/jwks.json",
  /** Followed by the resource's own path. */
  resourceMetadata: "/.well-known/oauth-protected-resource",
} as const;
