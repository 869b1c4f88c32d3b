import * as z from "zod";
import { Failure } from "../../../core/failure.ts";
import { LIMITS } from "../../../core/protocol/debugging.ts";
import { Integration } from "../../../core/protocol/setup.ts";
import { askCheckout } from "../../services/relays/ask.ts";
import { checkSetup, type SetupCheck } from "../../services/relays/relays.ts";
import { collectNotes, next, projectFields } from "./shared/answers.ts";
import { projectParameters } from "./shared/parameters.ts";
import { defineTool } from "./shared/tool.ts";

/** The relay may first wait 20 s for its owner's yes. */
const INSTALL_WAIT_MS = LIMITS.waitMs - 20_000;
const RELAYS_LISTED = 20;

const names = z.array(z.string());
const Relay = z.object({ project: z.string(), root: z.string(), dev_servers: z.number() });
const Grants = z.object({ run: names, all: z.boolean(), origins: names });

const Output = z.object({
  relays: z.array(Relay).optional().describe("Your checkouts that are connected to this workspace."),
  relay_version: z.string().optional(),
  grants: Grants.optional().describe("What this checkout allows beyond reading."),
  integrations: z.array(Integration).optional().describe("Debuggers and browser tools, and how to add each."),
  summary: z.object({ available: names, missing: names, autoInstallable: names }).optional(),
  success: z.boolean().optional().describe("Of an install."),
  message: z.string().optional(),
  project: projectFields.project.optional(),
  notes: projectFields.notes,
  next,
});

export const debugSetup = defineTool({
  name: "debug_setup",
  title: "Check the setup",
  toolset: "core",
  scope: "relay",
  description: "Relays, grants, debuggers and browser, and how to add what is missing.",
  annotations: { readOnlyHint: false, destructiveHint: false, idempotentHint: false, openWorldHint: true },
  input: z.strictObject({
    action: z.enum(["check", "install", "connect", "disconnect"]).optional(),
    integration: z.string().trim().toLowerCase().max(64).optional(),
    ...projectParameters,
  }),
  output: Output,

  async handler({ action = "check", integration: name, ...hints }, context) {
    if (action !== "install") {
      const unneeded = action !== "check" && "There is nothing to connect: a browser is started for each call.";
      return { ...showSetup(await checkSetup(context, hints)), notes: collectNotes(unneeded) };
    }
    if (!name) throw new Failure("invalid_argument", "Pass the integration to install. A check lists them.");
    const wanted = { name, waitMs: INSTALL_WAIT_MS };
    const { output: done, project } = await askCheckout(context, hints, "install_integration", wanted);
    if ("status" in done) return { status: "pending", project, next: "It is installing. Send the same call again." };
    return { ...done, project, next: done.success ? "It can be used now." : "Tell the user why it failed." };
  },
});

function showSetup({ checkouts, choice, setup }: SetupCheck): z.infer<typeof Output> {
  const relays = checkouts
    .slice(0, RELAYS_LISTED)
    .map(({ project, root, servers }) => ({ project: project.name, root, dev_servers: servers.length }));
  if (!choice) return { relays, next: "Pass one of these as project, for its grants and tools." };
  const { project, checkout } = choice;
  if (!checkout || !setup) {
    const next = "No relay serves this project, so only memory works. The user can run `dejabug relay` in its folder.";
    return { relays, project: project.name, next };
  }

  const { version, grants, integrations } = setup;
  const listNames = (has: (each: Integration) => unknown): string[] => integrations.filter(has).map(({ name }) => name);
  const steps = [
    !grants.all && grants.run.length === 0 && "To let commands run, the user can give `dejabug allow 'npm test'`.",
    !grants.all && "Expressions and instrumenting need `dejabug allow --all`.",
    checkout.servers.length === 0 && "To capture a dev server, they can start it as `dejabug serve -- npm run dev`.",
    integrations.some(({ available }) => !available) && "Add a missing integration only when the work needs it.",
  ];
  return {
    relays,
    relay_version: version,
    grants,
    integrations,
    summary: {
      available: listNames(({ available }) => available),
      missing: listNames(({ available }) => !available),
      autoInstallable: listNames(({ autoInstallable }) => autoInstallable),
    },
    project: project.name,
    next: steps.filter(Boolean).join(" ") || "Nothing is missing.",
  };
}
