import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { getAddress } from "../../src/host/port.ts";

/** A loopback proxy to one of the run's own servers, which can be cut or slowed. */
export class Link {
  /** Added in each direction. */
  delayMs = 0;
  readonly #sockets = new Set<Socket>();
  readonly #server = createServer({ noDelay: true });
  #isCut = false;

  static async to(port: number): Promise<Link> {
    const link = new Link();
    link.#server.on("connection", (near) => {
      if (link.#isCut) return void near.resetAndDestroy();
      const far = connect({ host: "127.0.0.1", port, noDelay: true });
      link.#carry(near, far);
      link.#carry(far, near);
    });
    await once(link.#server.listen(0, "127.0.0.1"), "listening");
    return link;
  }

  get port(): number {
    return getAddress(this.#server).port;
  }

  /** Drops each connection with whatever is on its way, and refuses new ones for a while. */
  async cut(ms: number): Promise<void> {
    this.#isCut = true;
    for (const socket of this.#sockets) socket.destroy();
    await sleep(ms);
    this.#isCut = false;
  }

  close(): Promise<void> {
    this.#server.close();
    return this.cut(0);
  }

  #carry(from: Socket, to: Socket): void {
    let passed = Promise.resolve();
    const inOrder = (step: () => void): void => {
      const due = this.delayMs > 0 ? sleep(this.delayMs) : undefined;
      passed = passed.then(() => due).then(step);
    };
    this.#sockets.add(from);
    from.on("data", (chunk) => inOrder(() => to.write(chunk))).on("error", () => {});
    from.on("close", () => {
      this.#sockets.delete(from);
      inOrder(() => to.destroySoon());
    });
  }
}
