import * as z from "zod";
import { Failure } from "../../core/failure.ts";
import type { Channel } from "../debug/v8/channel.ts";
import type { Browser } from "./browser.ts";
import { cleanPageText } from "./page-text.ts";

interface Viewport {
  width: number;
  height: number;
}

export const DEFAULT_VIEWPORT: Viewport = { width: 1280, height: 720 };

export const ExceptionDetails = z.object({
  text: z.string(),
  exception: z.object({ description: z.string().optional() }).optional(),
});

const Evaluated = z.object({
  result: z.object({ value: z.unknown().optional(), objectId: z.string().optional() }),
  exceptionDetails: ExceptionDetails.optional(),
});

/** One tab, with cookies, storage and cache of its own. */
export class Tab {
  readonly channel: Channel;
  /** The id of the tab, and of its main frame. */
  readonly id: string;
  readonly close: () => Promise<void>;
  #world: number | undefined;

  static async open({ pipe, userAgent }: Browser, viewport = DEFAULT_VIEWPORT): Promise<Tab> {
    const { browser } = pipe;
    const context = await browser.ask("Target.createBrowserContext", {}, z.object({ browserContextId: z.string() }));
    await browser.tell("Browser.setDownloadBehavior", { behavior: "deny", ...context });
    const wanted = { url: "about:blank", ...context };
    const { targetId } = await browser.ask("Target.createTarget", wanted, z.object({ targetId: z.string() }));
    const channel = await pipe.attach(targetId);
    channel.on("Page.javascriptDialogOpening", z.unknown(), () => {
      void channel.post("Page.handleJavaScriptDialog", { accept: false });
    });
    await Promise.all([
      channel.tell("Page.enable"),
      channel.tell("Emulation.setUserAgentOverride", { userAgent }),
      channel.tell("Emulation.setFocusEmulationEnabled", { enabled: true }),
      channel.tell("Emulation.setDeviceMetricsOverride", { ...viewport, deviceScaleFactor: 1, mobile: false }),
    ]);
    return new Tab(channel, targetId, () => browser.post("Target.disposeBrowserContext", context));
  }

  private constructor(channel: Channel, id: string, close: () => Promise<void>) {
    this.channel = channel;
    this.id = id;
    this.close = close;
  }

  /** Runs our scripts in an isolated world of the current document, where the page cannot see or change them. */
  async install(...scripts: string[]): Promise<void> {
    const wanted = { frameId: this.id, worldName: "dejabug" };
    const world = await this.channel.ask("Page.createIsolatedWorld", wanted, z.object({ executionContextId: z.int() }));
    this.#world = world.executionContextId;
    for (const script of scripts) await this.#evaluate(`(() => {${script}\n})()`, true);
  }

  /** Calls a function that those scripts define. */
  async call<T>(name: string, args: unknown[], answer: z.ZodType<T>): Promise<T> {
    return this.value(`${name}(...${JSON.stringify(args)})`, answer);
  }

  async value<T>(expression: string, answer: z.ZodType<T>): Promise<T> {
    return answer.parse((await this.#evaluate(expression, true)).value);
  }

  /** The protocol's object id for an expression's value. */
  async handle(expression: string): Promise<string | undefined> {
    return (await this.#evaluate(expression, false)).objectId;
  }

  async #evaluate(expression: string, returnByValue: boolean): Promise<z.infer<typeof Evaluated>["result"]> {
    const params = { expression, contextId: this.#world, returnByValue, awaitPromise: true };
    const { result, exceptionDetails } = await this.channel.ask("Runtime.evaluate", params, Evaluated);
    if (exceptionDetails)
      throw new Failure("unsupported", `The page could not be read. ${describeException(exceptionDetails)}`);
    return result;
  }
}

export function describeException({ text, exception }: z.infer<typeof ExceptionDetails>): string {
  return cleanPageText((exception?.description ?? text).split("\n", 1)[0] ?? "");
}
