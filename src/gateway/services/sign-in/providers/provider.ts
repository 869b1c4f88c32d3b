import type { Identity } from "../../../../db/accounts.ts";

/** One attempt to sign in. Its secrets stay in the browser's cookie while the user is at the provider. */
export interface Attempt {
  redirectUri: string;
  state: string;
  nonce: string;
  verifier: string;
}

export interface Profile {
  identity: Identity;
  email: string | undefined;
  emailVerified: boolean;
}

export interface Provider {
  /** In the callback's path, so each provider has a redirect of its own and none can pass for another. */
  id: string;
  name: string;
  issuer: string;
  authorizationUrl(attempt: Attempt): Promise<URL>;
  identify(callback: URLSearchParams, attempt: Attempt): Promise<Profile>;
}

export const TIMEOUT_MS = 10_000;
