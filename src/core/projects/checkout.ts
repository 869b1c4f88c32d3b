import * as z from "zod";
import { ProjectRef } from "./project.ts";

const Root = z.string().min(1).max(4096);

/** One folder on one machine. */
export const Folder = z.object({
  id: z.string().min(1).max(64),
  root: Root,
  /** The root as it was typed, where a symlink makes that differ. */
  typedRoot: Root.optional(),
});

export const ProjectFolder = Folder.extend({ project: ProjectRef });
export type ProjectFolder = z.infer<typeof ProjectFolder>;

/** A folder that is being served, the relay to ask for it, and those of `dejabug serve` there, newest first. */
export type Checkout = ProjectFolder & { relayId: string; servers: string[] };

const WINDOWS_PATH = /^(?:[a-z]:[\\/]|\\\\)/i;

export function isAbsolutePath(path: string): boolean {
  return path.startsWith("/") || WINDOWS_PATH.test(path);
}

/** `path` relative to the checkout's root, or undefined when it lies elsewhere. Compares text only. */
export function relativeTo(checkout: Pick<Checkout, "root" | "typedRoot">, path: string): string | undefined {
  if (!isAbsolutePath(path)) return undefined;
  const inner = splitPath(path);
  for (const root of [checkout.root, checkout.typedRoot ?? checkout.root]) {
    const outer = splitPath(root);
    const fold = (segment = ""): string => (WINDOWS_PATH.test(root) ? segment.toLowerCase() : segment);
    if (outer.every((segment, at) => fold(segment) === fold(inner[at]))) return inner.slice(outer.length).join("/");
  }
  return undefined;
}

/** The checkouts that hold `path`. Where one lies inside another, only the inner one. */
export function findCheckoutsHolding(checkouts: Checkout[], path: string): Checkout[] {
  const distance = (checkout: Checkout): number => relativeTo(checkout, path)?.length ?? Number.POSITIVE_INFINITY;
  const nearest = Math.min(...checkouts.map(distance));
  return Number.isFinite(nearest) ? checkouts.filter((checkout) => distance(checkout) === nearest) : [];
}

export function getFolderName(checkout: Checkout): string | undefined {
  return splitPath(checkout.root).at(-1);
}

function splitPath(path: string): string[] {
  const segments: string[] = [];
  for (const segment of path.normalize().split(/[\\/]/)) {
    if (segment === "..") segments.pop();
    else if (segment !== "" && segment !== ".") segments.push(segment);
  }
  return segments;
}
