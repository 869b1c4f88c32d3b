import { withDeadline } from "../../../../core/deadline.ts";
import { START_MS } from "../launch.ts";
import type { Connection } from "../protocol/connection.ts";
import { Anything } from "../protocol/messages.ts";

export function initialize(connection: Connection): Promise<void> {
  const client = {
    clientID: "dejabug",
    adapterID: connection.name,
    pathFormat: "path",
    linesStartAt1: true,
    columnsStartAt1: true,
    supportsVariableType: true,
    supportsVariablePaging: true,
  };
  return connection.tell("initialize", client, START_MS);
}

/** The protocol's usual order. Some adapters answer `launch` at once, and others only when configuration is done. */
export async function launchThenConfigure(
  connection: Connection,
  args: object,
  configure: () => Promise<void>,
): Promise<void> {
  const initialized = connection.next("initialized", Anything);
  await initialize(connection);
  const configured = withDeadline(
    Promise.race([initialized, connection.closed]),
    START_MS,
    `${connection.name} did not load the program in time.`,
  )
    .then(configure)
    .then(() => connection.tell("configurationDone"));
  await Promise.all([connection.tell("launch", args, START_MS), configured]);
}
