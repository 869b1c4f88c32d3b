import type { TestProject } from "vitest/node";
import { launchGateway } from "./gateway.ts";

/** One gateway for every suite that does not break it. Each test keeps to workspaces of its own. */
export default async function setup(project: TestProject) {
  const { url, dataDir, remove } = await launchGateway({
    DEJABUG_PUBLIC_URL: "https://bugs.example.com",
    DEJABUG_ALLOWED_ORIGINS: "https://app.example.org",
  });
  project.provide("gateway", { url, dataDir });
  return remove;
}
