import { isDeepStrictEqual } from "node:util";
import { withinDeadline } from "../../core/deadline.ts";
import { Failure, ignoreFailure } from "../../core/failure.ts";
import type { Root } from "../root.ts";
import type { Command } from "../run/command.ts";
import { parseRunGrant, storeRunGrant } from "./run-grant.ts";

/** How long one call waits for the owner. The question stays open afterwards. */
const WAIT_MS = 20_000;
/** How long an answer is kept: a yes for the call to be sent again, and a no to avoid asking twice. */
const ANSWER_MS = 5 * 60_000;
/** A longer command could scroll its own start off the screen. */
const READABLE_CHARS = 400;

export type Answer = "once" | "always" | "no";

export interface Question {
  root: Root;
  command: string;
  choices: Answer[];
}

/** Gives undefined when there is nobody to ask. */
type AskOwner = (question: Question) => Promise<Answer | undefined>;

/** Asks the owner about commands outside the grants. One at a time, so that an answer cannot go to another question. */
export class Questions {
  readonly #ask: AskOwner;
  readonly #answers = new Map<string, { answer: Answer; until: number }>();
  #open: { key: string; closed: Promise<true> } | undefined;

  constructor(ask: AskOwner) {
    this.#ask = ask;
  }

  async allows(root: Root, command: Command, typed: string): Promise<boolean> {
    if (typed.length > READABLE_CHARS) return false;
    const key = JSON.stringify([root.path, command]);
    if (!this.#findAnswer(key)) {
      this.#open ??= { key, closed: this.#askOwner(key, root, command, typed) };
      if (this.#open.key !== key) throw refuseWhileAsking("about another command");
      if (!(await withinDeadline(this.#open.closed, WAIT_MS))) throw refuseWhileAsking("whether this may run");
    }

    const answer = this.#findAnswer(key);
    if (answer === "no") throw new Failure("refused", "The user said no to that command, at the relay's terminal.");
    this.#answers.delete(key);
    return answer !== undefined;
  }

  #findAnswer(key: string): Answer | undefined {
    const given = this.#answers.get(key);
    return given && given.until > Date.now() ? given.answer : undefined;
  }

  async #askOwner(key: string, root: Root, command: Command, typed: string): Promise<true> {
    try {
      const choices: Answer[] = (await isExactGrant(root, typed, command)) ? ["once", "always", "no"] : ["once", "no"];
      const answer = await this.#ask({ root, command: typed, choices });
      if (answer === "always") await storeRunGrant(root, typed);
      if (answer) this.#answers.set(key, { answer, until: Date.now() + ANSWER_MS });
      return true;
    } finally {
      this.#open = undefined;
    }
  }
}

/** Whether `typed`, as a grant, would allow only this command and subsets of its tests. A final `*` allows more. */
async function isExactGrant(root: Root, typed: string, command: Command): Promise<boolean> {
  const grant = await parseRunGrant(root, typed).catch(ignoreFailure);
  return grant !== undefined && !grant.takesMore && isDeepStrictEqual(grant.command, command);
}

function refuseWhileAsking(about: string): Failure {
  return new Failure(
    "refused",
    `The relay is asking its user ${about}. Tell them to answer at its terminal, then call again.`,
  );
}
