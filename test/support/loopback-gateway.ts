import type { TestProject } from "vitest/node";
import { launchGateway } from "./gateway.ts";

/** A gateway as `npm start` runs it. It has no public URL, so every address that it gives out can be reached. */
export default async function setup(project: TestProject) {
  const { url, dataDir, remove } = await launchGateway();
  project.provide("gateway", { url, dataDir });
  return remove;
}
