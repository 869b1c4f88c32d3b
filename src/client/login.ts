import { spawn } from "node:child_process";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { Failure } from "../core/failure.ts";
import { parseJson } from "../core/json.ts";
import { CLI_CLIENT_ID, DEVICE_GRANT } from "../core/oauth/client.ts";
import { OAUTH_PATHS } from "../core/oauth/paths.ts";
import { ALL_SCOPES } from "../core/principal.ts";
import { type Config, editConfig, type Login, readConfig } from "./config.ts";
import { chosenOrigin, type Gateway, getCredentials } from "./gateway.ts";
import { callGateway, send, toFailure } from "./http.ts";

// The command's own OAuth grant, by which it manages the user's account.

const RENEW_EARLY_MS = 60_000;
/** RFC 8628 §3.5. */
const SLOW_DOWN_SECONDS = 5;

/** On Windows, `start` would pass the address through cmd.exe. */
const OPENERS: Partial<Record<NodeJS.Platform, [string, ...string[]]>> = {
  darwin: ["open"],
  win32: ["rundll32", "url.dll,FileProtocolHandler"],
};

const DeviceRequest = z.object({
  device_code: z.string(),
  user_code: z.string(),
  verification_uri_complete: z.string(),
  expires_in: z.number(),
  interval: z.number().min(1),
});
export type DeviceRequest = z.infer<typeof DeviceRequest>;

const Tokens = z
  .object({ access_token: z.string(), refresh_token: z.string(), expires_in: z.number() })
  .transform(({ expires_in, ...tokens }): Login => ({ ...tokens, expires_at: Date.now() + expires_in * 1_000 }));

const OAuthRefusal = z.object({ error: z.string(), error_description: z.string() });

class OAuthFailure extends Failure {
  readonly oauthCode: string;

  constructor({ error, error_description }: z.infer<typeof OAuthRefusal>) {
    super(error === "temporarily_unavailable" ? "unavailable" : "unauthorized", error_description);
    this.oauthCode = error;
  }
}

export function requestDeviceCode(origin: string): Promise<DeviceRequest> {
  return post(origin, OAUTH_PATHS.device, DeviceRequest, { scope: ALL_SCOPES.join(" "), device_name: hostname() });
}

/** Polls until the user answers in their browser. A dropped network or a restart of the gateway is waited out. */
export async function awaitApproval(origin: string, request: DeviceRequest): Promise<Login> {
  const { device_code, expires_in, interval } = request;
  const deadline = Date.now() + expires_in * 1_000;
  let seconds = interval;
  while (Date.now() < deadline) {
    await sleep(seconds * 1_000);
    try {
      return await post(origin, OAUTH_PATHS.token, Tokens, { grant_type: DEVICE_GRANT, device_code });
    } catch (error) {
      const code = error instanceof OAuthFailure ? error.oauthCode : undefined;
      if (code === "slow_down") seconds += SLOW_DOWN_SECONDS;
      else if (code !== "authorization_pending" && !(error instanceof Failure && error.retryable)) throw error;
    }
  }
  throw new Failure("unauthorized", "The code expired before it was approved. Run `dejabug login` again.");
}

/** The stored login for a gateway, by default the chosen one, refreshed if it is due. */
export async function loadLogin(named?: string): Promise<Gateway> {
  let config = await readConfig();
  const origin = named ?? chosenOrigin(config);
  const requireLogin = (current: Config): Login => {
    const { login } = getCredentials(current, origin);
    if (login) return login;
    if (
      !named &&
      !current.api_base &&
      !current.api_key &&
      !process.env.DEJABUG_API_BASE &&
      !process.env.DEJABUG_API_KEY
    )
      throw new Failure("unauthorized", "You are not signed in. Run `dejabug login URL`, with your gateway's address.");
    const message = `This needs a sign-in to ${origin}, which an API key cannot replace. Run \`dejabug login\`.`;
    throw new Failure("unauthorized", message);
  };
  const isDue = ({ expires_at }: Login): boolean => expires_at - RENEW_EARLY_MS < Date.now();

  if (isDue(requireLogin(config))) {
    // Looked at again under the lock, since another command may have refreshed it meanwhile.
    config = await editConfig(async (current) =>
      isDue(requireLogin(current)) ? [[["login"], await refresh(origin, requireLogin(current))]] : [],
    );
  }
  return { origin, token: requireLogin(config).access_token };
}

/** Calls one of the routes that manage the signed-in user's account. */
export async function callAccount<T>(path: string, schema: z.ZodType<T>, body?: object): Promise<T> {
  return callGateway(await loadLogin(), `/api/account${path}`, schema, body);
}

export async function revokeLogin(origin: string, { refresh_token }: Login): Promise<void> {
  await post(origin, OAUTH_PATHS.revoke, z.object({}), { token: refresh_token });
}

function refresh(origin: string, { refresh_token }: Login): Promise<Login> {
  const fields = { grant_type: "refresh_token", refresh_token };
  return post(origin, OAUTH_PATHS.token, Tokens, fields).catch((error: unknown) => {
    const isOver = error instanceof OAuthFailure && error.oauthCode === "invalid_grant";
    throw isOver ? new Failure("unauthorized", "Your sign-in has ended. Run `dejabug login`.") : error;
  });
}

async function post<T>(origin: string, path: string, schema: z.ZodType<T>, fields: Record<string, string>): Promise<T> {
  const form = new URLSearchParams({ client_id: CLI_CLIENT_ID, ...fields });
  const answer = await send({ origin }, path, { "Content-Type": "application/x-www-form-urlencoded" }, String(form));
  const value = answer.status === 200 ? parseJson(schema, answer.body) : undefined;
  if (value !== undefined) return value;
  const refusal = parseJson(OAuthRefusal, answer.body);
  throw refusal ? new OAuthFailure(refusal) : toFailure(origin, answer);
}

/** Accepts only http and https: a server chose the address, and the system's opener would run or mount anything. */
export function parseWebAddress(address: string): URL {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url?.protocol === "https:" || url?.protocol === "http:") return url;
  throw new Failure("refused", "The gateway named a sign-in page that is not an http or https address.");
}

/** Failures are ignored. The caller also prints the address, for a machine with no browser. */
export function openInBrowser({ href }: URL): void {
  const [program, ...args] = OPENERS[process.platform] ?? ["xdg-open"];
  spawn(program, [...args, href], { stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}
