import * as z from "zod";
import { loadAccount, whoAmI } from "../../client/account.ts";
import type { Gateway } from "../../client/gateway.ts";
import { callGateway } from "../../client/http.ts";
import { Failure } from "../../core/failure.ts";
import { DescribedProject } from "../../core/projects/labels.ts";
import { ProjectRef } from "../../core/projects/project.ts";
import { describeRepository } from "../../relay/git/repository.ts";
import { openRoot, type Root } from "../../relay/root.ts";
import { type Confirmable, confirmDeletion, DeletionStep, repeatUntilDeleted } from "../deleting.ts";
import { type Format, formatTable, oneLine, print } from "../terminal.ts";

type Options = Format & { root?: string };

const Projects = z.object({ projects: z.array(DescribedProject), deleting: z.array(ProjectRef) });
const DeletionPlan = z.object({ workspace: z.string(), project: ProjectRef, summary: z.string() });
const Linked = z.object({ workspace: z.string(), own: ProjectRef, uses: ProjectRef });

export async function list(options: Options): Promise<void> {
  const gateway = await loadCheckoutAccount(await openRoot(options.root || undefined));
  const answer = await callGateway(gateway, "/api/projects", Projects);
  const unfinished = answer.deleting.map(({ id, name }) =>
    oneLine(`The deletion of ${name} is unfinished. Run \`dejabug project delete ${id}\`.`),
  );
  const rows = answer.projects.map(({ errors, last_error_at, ...project }) => ({
    ...project,
    errors: errors ?? "",
    "last error": last_error_at?.slice(0, 10) ?? "",
  }));
  const prose = [formatTable(rows) || "This workspace has no projects yet.", ...unfinished].join("\n");
  print(options, answer, prose);
}

export async function remove(nameOrId: string, options: Options & Confirmable): Promise<void> {
  if (nameOrId.trim() === "") throw new Failure("invalid_argument", "Name the project to delete.");
  const gateway = await loadCheckoutAccount(await openRoot(options.root || undefined));
  const path = "/api/projects/deletion";
  const answer = await callGateway(gateway, `${path}?${new URLSearchParams({ project: nameOrId })}`, DeletionPlan);
  const { workspace, project, summary } = answer;
  const what = `the project ${project.name} (${summary}) from the ${workspace} workspace, with its errors, fixes and sessions`;
  const backup = `To keep a backup, first run \`dejabug export FILE --project ${project.id}\`.`;
  await confirmDeletion(`${backup} This deletes ${what}.`, project.name, options);
  await repeatUntilDeleted(() => callGateway(gateway, path, DeletionStep, { project: project.id }));
  print(options, answer, oneLine(`Deleted ${what}.`));
}

/** Without a project, it unlinks. */
export async function link(project: string | undefined, options: Options): Promise<void> {
  if (project?.trim() === "") throw new Failure("invalid_argument", "Name the project to link to.");
  const root = await openRoot(options.root || undefined);
  const request = { repository: await describeRepository(root), project };
  const answer = await callGateway(await loadCheckoutAccount(root), "/api/projects/link", Linked, request);
  const { workspace, own, uses } = answer;
  const memory = own.id === uses.id ? "its own memory" : `the memory of ${uses.name}`;
  print(options, answer, oneLine(`In the ${workspace} workspace, every clone of ${own.name} now uses ${memory}.`));
}

/** Refuses a key of another workspace, so that a pasted team key never reveals a private checkout to the team. */
async function loadCheckoutAccount(root: Root): Promise<Gateway> {
  const account = await loadAccount([root.path, root.repository]);
  const { workspace } = await whoAmI(account);
  if (workspace === (account.workspace ?? workspace)) return account;
  const mismatch = `The stored key is for ${workspace}, and this checkout is in ${account.workspace}.`;
  throw new Failure("forbidden", `${mismatch} Run \`dejabug workspace use NAME\`.`);
}
