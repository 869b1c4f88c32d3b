import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Gateway } from "../../src/client/gateway.ts";
import { type Instance, readInstance } from "../../src/host/instance.ts";
import type { Teardown } from "../../src/host/teardown.ts";
import { startCli } from "../../test/support/cli.ts";
import { freePort } from "../../test/support/free-port.ts";
import { Link } from "./link.ts";
import { Postgres } from "./postgres.ts";

/** The built gateway, over a link to a Postgres server. All are started here, on loopback. */
export interface Stack {
  folder: string;
  admin: Gateway;
  postgres: Postgres;
  databaseLink: Link;
  /** As the gateway's data folder names them just now. */
  children(): Promise<Instance["children"]>;
  /** The gateway's log lines about faults of its own. */
  defects(): string[];
}

export async function startStack(rateLimit: string, teardown: Teardown): Promise<Stack> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "dejabug-stress-")));
  teardown.add(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  const postgres = await Postgres.create(teardown);
  const databaseLink = await Link.to(postgres.port);
  teardown.add(() => databaseLink.close());

  const dataDir = join(folder, "data");
  const env = { DATABASE_URL: postgres.url(databaseLink.port), DEJABUG_RATE_LIMIT: rateLimit };
  const cli = startCli(["gateway", "--port", String(await freePort()), "--data", dataDir], { env });
  teardown.add(async () => void (await cli.stop()));
  await cli.said("Ctrl-C");
  const { url, adminToken } = await readInstance(dataDir);

  return {
    folder,
    admin: { origin: url, token: adminToken, direct: true },
    postgres,
    databaseLink,
    children: async () => (await readInstance(dataDir)).children,
    defects: () =>
      readdirSync(dataDir)
        .filter((name) => name.startsWith("gateway.log"))
        .flatMap((name) => readFileSync(join(dataDir, name), "utf8").match(/^.*"event":"defect".*$/gm) ?? []),
  };
}
