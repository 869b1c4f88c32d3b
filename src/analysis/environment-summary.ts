import * as z from "zod";
import { parsePackageName, provides } from "../core/dependencies/names.ts";
import { Dependency, Manifest } from "../core/protocol/evidence.ts";
import type { Evidence } from "./evidence.ts";
import type { DebugRequest } from "./request.ts";

export const EnvironmentSummary = z.object({
  manifests: z.array(Manifest.pick({ path: true, unread: true })),
  dependencies: z.array(Dependency.pick({ name: true, declared: true, installed: true })),
  dependency_count: z.number(),
  virtualenvs: z.array(z.string()),
  node_modules: z.boolean(),
  env_file: z.boolean(),
});
export type EnvironmentSummary = z.infer<typeof EnvironmentSummary>;

/** With up to `limit` dependencies, those that the error or the failing files mention first. */
export function summariseEnvironment(
  request: DebugRequest,
  { environment, outlines = [] }: Evidence,
  limit: number,
): EnvironmentSummary | undefined {
  if (!environment) return undefined;
  const specifiers = outlines.flatMap(({ imports }) => imports.map(({ specifier }) => specifier));
  const isMentioned = ({ name }: Dependency): boolean =>
    request.text.includes(name) ||
    specifiers.some(
      (specifier) => parsePackageName(specifier) === name || provides(name, specifier.replace(/\..*/, "")),
    );
  const mentioned = new Set(environment.dependencies.filter(isMentioned));
  return {
    manifests: environment.manifests.map(({ path, unread }) => ({ path, unread })),
    dependencies: [...new Set([...mentioned, ...environment.dependencies])]
      .slice(0, limit)
      .map(({ name, declared, installed }) => ({ name, declared, installed })),
    dependency_count: environment.dependencies.length,
    virtualenvs: environment.virtualenvs,
    node_modules: environment.hasNodeModules,
    env_file: environment.hasEnvFile,
  };
}
