import * as z from "zod";
import type { Gateway } from "../client/gateway.ts";
import { callGateway } from "../client/http.ts";
import { Failure } from "../core/failure.ts";
import { ProjectRef } from "../core/projects/project.ts";
import { formatCount } from "../core/text/counted.ts";
import { type Format, oneLine, print } from "./terminal.ts";

const Workspaces = z.object({ workspaces: z.array(z.string()) });
const GateStep = z.object({ done: z.boolean(), projects: z.array(ProjectRef) });
const MemoryStep = z.object({ done: z.boolean(), events: z.number(), total: z.number() });

interface RebuildResult {
  rebuilt: { workspace: string; project: string; events: number }[];
  refused: { workspace: string; project: string | null; reason: string }[];
}

/** Rebuilds each object that it can, and says why it left any other as it was. */
export async function rebuildObjects(gateway: Gateway, named: string[] | undefined, format: Format): Promise<void> {
  const workspaces = named ?? (await callGateway(gateway, "/admin/workspaces", Workspaces)).workspaces;
  const outcome: RebuildResult = { rebuilt: [], refused: [] };
  const recordRefusal = (workspace: string, project: string | null) => (error: unknown) => {
    if (!(error instanceof Failure)) throw error;
    outcome.refused.push({ workspace, project, reason: error.message });
    console.error(oneLine(`${project ? `${workspace}, ${project}` : workspace} was not rebuilt. ${error.message}`));
    return undefined;
  };

  for (const workspace of workspaces) {
    for (const project of (await rebuildGate(gateway, workspace).catch(recordRefusal(workspace, null))) ?? []) {
      const events = await rebuildMemory(gateway, workspace, project).catch(recordRefusal(workspace, project.name));
      if (events !== undefined) outcome.rebuilt.push({ workspace, project: project.name, events });
    }
  }

  const { rebuilt, refused } = outcome;
  const gates = workspaces.length - refused.filter(({ project }) => project === null).length;
  const events = rebuilt.reduce((sum, each) => sum + each.events, 0);
  const summary = `Rebuilt ${formatCount(gates, "workspace")} and ${formatCount(rebuilt.length, "project")}, from ${formatCount(events, "event")}.`;
  print(format, outcome, summary);
  if (refused.length > 0) process.exitCode = 1;
}

async function rebuildGate(gateway: Gateway, workspace: string): Promise<ProjectRef[]> {
  for (;;) {
    const { done, projects } = await callGateway(gateway, "/admin/rebuild/gate", GateStep, { workspace });
    if (done) return projects;
    console.error(oneLine(`${workspace}: finishing a deletion`));
  }
}

async function rebuildMemory(gateway: Gateway, workspace: string, { id, name }: ProjectRef): Promise<number> {
  for (;;) {
    const step = await callGateway(gateway, "/admin/rebuild/memory", MemoryStep, { workspace, project: id });
    console.error(oneLine(`${workspace}, ${name}: ${step.events} of ${formatCount(step.total, "event")}`));
    if (step.done) return step.events;
  }
}
