import type { TestProject } from "vitest/node";
import { launchGateway } from "../support/gateway.ts";

/** With clients' documents off, no generated `client_id` can make it fetch anything. */
export default async function setup(project: TestProject) {
  const { url, dataDir, remove } = await launchGateway({ DEJABUG_CLIENT_DOCUMENTS: "off" });
  project.provide("gateway", { url, dataDir });
  return remove;
}
