import { join, resolve } from "node:path";

type Entry = "root" | "lock" | "instance" | "secret" | "log" | "workerdConfig" | "objects" | "postgres";

export type Layout = Readonly<Record<Entry, string>>;

/** Where things live in a data folder. These names are a released format: see docs/self-hosting.md. */
export function getLayout(dataDir: string): Layout {
  const root = resolve(dataDir);
  return {
    root,
    lock: join(root, "gateway.lock"),
    instance: join(root, "gateway.json"),
    secret: join(root, "secret"),
    log: join(root, "gateway.log"),
    workerdConfig: join(root, "workerd.capnp"),
    objects: join(root, "objects"),
    postgres: join(root, "postgres"),
  };
}
