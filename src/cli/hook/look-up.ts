import { readFileSync, statSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import * as z from "zod/mini";
import { hookCachePath } from "../../client/config-path.ts";
import type { LookedUp } from "../../client/memory.ts";
import { replacePrivateFile } from "../../client/private-file.ts";
import { readIfThere } from "../../client/read-if-there.ts";
import { redactAndClip } from "../../core/errors/log/clip.ts";
import { Failure } from "../../core/failure.ts";
import { parseJson } from "../../core/json.ts";
import { fitToCheckout, listPatches } from "../../core/memory/fit.ts";
import type { Repository } from "../../core/projects/project.ts";
import { REDACTED } from "../../core/redaction/detector.ts";
import { decodeText } from "../../core/text/decode.ts";
import { splitLines } from "../../core/text/lines.ts";
import { printable } from "../../core/text/printable.ts";
import { MAX_FILE_BYTES } from "../../relay/files/read-grant.ts";
import { isSecretPath } from "../../relay/files/secret-files.ts";
import { type TextFile, toShareableText } from "../../relay/files/text-file.ts";
import { describeRepository } from "../../relay/git/repository.ts";
import { gitValue } from "../../relay/git/run.ts";
import { findFixes } from "../../relay/proof/find-fix.ts";
import { type Root, relativeInside, requireReadable, tryRealPath } from "../../relay/root.ts";
import { type AskMemory, createAsk, openRemoteMemory } from "../run/ask-memory.ts";

/** The cache also expires, to catch changes that the stamps miss, such as in a file that git's config includes. */
const FRESH_MS = 10 * 60 * 1000;
const GIT_FILES = ["config", "HEAD", "shallow"];

const Cached = z.object({
  repository: z.object({
    remote: z.optional(z.string()),
    rootCommit: z.optional(z.string()),
    folderId: z.string(),
    folderName: z.string(),
  }),
  /** The files that git's answer came from, each with its inode, size and change time. */
  stamps: z.array(z.object({ path: z.string(), stamp: z.string() })),
  at: z.number(),
});

/** Fails at once when there is no key, before anything is noted. */
export async function connectToMemory(root: Root): Promise<AskMemory> {
  const memory = await openRemoteMemory(root, describeRepositoryCached);
  return createAsk(async () => memory);
}

/** Sends the redacted output and nothing else. Recognising it is left to the gateway, which has that code loaded. */
export async function lookUp(root: Root, output: string): Promise<LookedUp> {
  const ask = await connectToMemory(root);
  return ask(async (memory) => {
    const known = await memory.lookUp(redactAndClip(printable(output)).redacted);
    const isMasked = listPatches(known).some((patch) => patch.includes(REDACTED));
    const found = findFixes(root, known, (_, path) => readForComparing(root, path, isMasked));
    // The fix is still shown if a file cannot be opened.
    return fitToCheckout(known, await found.catch(() => []));
  });
}

/**
 * Cheaper than `readGranted`, as it does not ask git what is ignored. That is safe: the text is only compared, never
 * sent or shown.
 */
async function readForComparing(root: Root, path: string, isMasked: boolean): Promise<TextFile> {
  const refusal = new Failure("refused", `${path} is not for comparing.`);
  const written = resolve(root.path, path);
  const real = tryRealPath(written);
  const inner = relativeInside(root.path, real ?? written);
  if (inner === undefined || isSecretPath(inner)) throw refusal;
  if (!real) throw new Failure("not_found", `${path} does not exist.`);
  const stats = statSync(real);
  if (!stats.isFile() || stats.size > MAX_FILE_BYTES) throw refusal;
  const text = decodeText(readFileSync(real));
  return { path, lines: splitLines(isMasked ? toShareableText(text, path) : printable(text)) };
}

/** `describeRepository`, cached until one of the files that git reads for it changes. */
async function describeRepositoryCached(root: Root): Promise<Repository> {
  if (!root.repository) return describeRepository(root);
  const path = hookCachePath(`${root.id}.json`);
  const cached = parseJson(Cached, readIfThere(path));
  const isFresh = cached && Math.abs(Date.now() - cached.at) < FRESH_MS;
  if (isFresh && cached.stamps.every(({ path, stamp }) => readStamp(path) === stamp)) return cached.repository;

  await requireReadable(root);
  // Stamped first, so that a change made meanwhile shows at the next call.
  const stamps = (await listGitFiles(root.repository)).map((path) => ({ path, stamp: readStamp(path) }));
  const repository = await describeRepository(root);
  // A repository with neither is not cached: its first commit changes its identity, but none of those files.
  if (repository.remote || repository.rootCommit) {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 })
      .then(() => replacePrivateFile(path, JSON.stringify({ repository, stamps, at: Date.now() })))
      .catch(() => {});
  }
  return repository;
}

async function listGitFiles(repository: string): Promise<string[]> {
  const listed = await gitValue(repository, ["rev-parse", ...GIT_FILES.flatMap((name) => ["--git-path", name])]);
  // A worktree's `.git` is a file, which says whose worktree it is.
  const link = statSync(join(repository, ".git")).isFile() ? [".git"] : [];
  const paths = [...(listed?.split("\n") ?? []), ...link, join(homedir(), ".gitconfig")];
  return paths.map((path) => resolve(repository, path));
}

function readStamp(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : "";
}
