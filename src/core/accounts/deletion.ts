import * as z from "zod";

/** What deleting an account does to its teams. Those that have nobody else are deleted with it. */
export const AccountDeletion = z.object({
  email: z.string(),
  teams_left: z.array(z.string()),
  teams_deleted: z.array(z.string()),
});
export type AccountDeletion = z.infer<typeof AccountDeletion>;

/** What deleting a team takes with it. Once that has begun, it has no members or projects left to count. */
export const TeamDeletion = z.object({
  id: z.string(),
  team: z.string(),
  has_begun: z.boolean(),
  members: z.number(),
  projects: z.array(z.string()),
});
export type TeamDeletion = z.infer<typeof TeamDeletion>;

const PROJECTS_NAMED = 10;

/** Such as "2 projects (shop, api)". */
export function describeProjects({ projects }: TeamDeletion): string {
  const names = projects.slice(0, PROJECTS_NAMED).join(", ") + (projects.length > PROJECTS_NAMED ? ", …" : "");
  return `${projects.length} ${projects.length === 1 ? "project" : "projects"}${names && ` (${names})`}`;
}
