import { type Account, loadAccount, storeNewKey } from "../../client/account.ts";
import { editConfig, storeCredential } from "../../client/config.ts";
import { chosenOrigin, storedOrigin } from "../../client/gateway.ts";
import { awaitApproval, type DeviceRequest, parseWebAddress, requestDeviceCode } from "../../client/login.ts";
import { withinDeadline } from "../../core/deadline.ts";
import { Failure, getErrorMessage } from "../../core/failure.ts";
import { PRIVATE } from "../../core/principal.ts";
import type { Root } from "../../relay/root.ts";
import { oneLine } from "../terminal.ts";

const LONGEST_WAIT_MS = 10_000;

interface Attempt {
  request: DeviceRequest;
  /** Settles when the code has been approved, refused or has expired. */
  ended: Promise<void>;
}

/** Signing in from inside a chat: a call answers with a code, and the gateway is polled until the user approves it. */
export class ChatSignIn {
  readonly #report: (line: string) => void;
  #attempt: Promise<Attempt> | undefined;

  constructor(report: (line: string) => void) {
    this.#report = report;
  }

  /** Read anew for each call, so that a sign-in or a change of workspace needs no restart. */
  async requireAccount(root: Root | undefined): Promise<Account> {
    // The user may have approved a moment ago, which only the next poll can tell.
    const open = await this.#attempt?.catch(() => undefined);
    const load = (): Promise<Account> => loadAccount([root?.path, root?.repository]);
    try {
      return await load().catch(async (error: unknown) => {
        if (!open) throw error;
        await withinDeadline(open.ended, Math.min((open.request.interval + 1) * 1_000, LONGEST_WAIT_MS));
        return load();
      });
    } catch (error) {
      const isSignedOut =
        error instanceof Failure && error.code === "unauthorized" && !process.env.DEJABUG_API_KEY?.trim();
      throw isSignedOut ? await this.#promptToSignIn() : error;
    }
  }

  async #promptToSignIn(): Promise<Failure> {
    this.#attempt ??= this.#start().catch((error: unknown) => {
      this.#attempt = undefined;
      throw error;
    });
    const { verification_uri_complete: page, user_code: code } = (await this.#attempt).request;
    const approve = `Ask the user to open ${parseWebAddress(page).href} and approve the code ${oneLine(code)}.`;
    const remedy = `${approve} Then send this call again; nothing needs a restart.`;
    return new Failure("unauthorized", `Dejabug is not signed in on this machine. ${remedy}`);
  }

  async #start(): Promise<Attempt> {
    // An empty edit tests that the config is writable, before the user is asked to approve.
    const config = await editConfig(() => []);
    const origin = chosenOrigin(config);
    if (storedOrigin(config) !== origin && (config.login || config.api_key)) {
      const remedy = `Set DEJABUG_API_KEY, or run \`dejabug login --force ${origin}\`.`;
      throw new Failure("unauthorized", `The stored sign-in is for ${storedOrigin(config)}, not ${origin}. ${remedy}`);
    }
    const request = await requestDeviceCode(origin).catch((error: unknown) => {
      if (!(error instanceof Failure) || config.api_base || process.env.DEJABUG_API_BASE) throw error;
      throw new Failure(error.code, `${error.message} No gateway has been chosen: run \`dejabug setup URL\`.`);
    });
    const ended = complete(origin, request)
      .catch((error: unknown) => this.#report(`The sign-in did not finish. ${getErrorMessage(error)}`))
      .finally(() => {
        this.#attempt = undefined;
      });
    return { request, ended };
  }
}

async function complete(origin: string, request: DeviceRequest): Promise<void> {
  await storeCredential(origin, "login", await awaitApproval(origin, request));
  await storeNewKey(origin, PRIVATE);
}
