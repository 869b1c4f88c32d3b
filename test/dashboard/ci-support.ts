import { expect } from "vitest";
import { digest } from "../../src/core/digest.ts";
import { unique } from "../support/users.ts";

const REPOSITORY = { remote: "example.com/acme/shop", folderId: "0".repeat(32), folderName: "shop" };

export const commitHash = (name: string) => digest(name).slice(0, 40);

/** A request of the command line or the hook, from a checkout of acme/shop. */
export async function post(dev, path: string, body: object) {
  const response = await fetch(`${dev.gateway.url}/api/memory/${path}`, {
    method: "POST",
    headers: { ...dev.agent.headers, "Content-Type": "application/json" },
    body: JSON.stringify({ repository: REPOSITORY, ...body }),
  });
  const answer = await response.json();
  expect(response.status, JSON.stringify(answer)).toBe(200);
  return answer;
}

/** Reports a run of the commit called `name`, in which these texts were the failures. */
export function reportRun(dev, name: string, failures: string[], fields = {}) {
  const id = digest(unique("run"));
  const commit = commitHash(name);
  const run = {
    ...{ branch: "main", isDefault: true, commit, tree: commit, url: `https://ci.example.com/runs/${name}` },
    ...{ id, attempt: id, job: "test (linux)", command: "npm test", ancestors: [] },
    ...fields,
  };
  const outcome = {
    isGreen: failures.length === 0,
    failures: failures.map((text) => ({ text })),
    passed: [],
    skipped: [],
  };
  return post(dev, "ci/runs", { run, outcome });
}

/** The text of the card with this id. */
export async function readCard(dev, path: string, id: string) {
  const { html } = await dev.open(path);
  const [, card = ""] = new RegExp(`id="${id}">(.*?)</section>`, "s").exec(html) ?? [];
  return card
    .replace(/<[^>]*>/g, " ")
    .replaceAll("&#39;", "'")
    .replace(/\s+/g, " ")
    .trim();
}

export const card = (dev, path: string, id: string) => expect.poll(() => readCard(dev, path, id), { interval: 300 });
