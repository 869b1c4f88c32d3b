import sax from "sax";
import { LogReader } from "../log/reader.ts";

/** Soft assertions and retries can give one test any number of failures. */
const MAX_FAULTS = 10;
const MAX_CRASH_LENGTH = 64 * 1024;
const SUITE = /^testsuites?$/;
/** Surefire's `rerunFailure` is left out, since it repeats a `failure`. */
const FAULT = /^(?<flaky>flaky)?(?:failure|error)$/;
const OUTPUT = /^system-(?:out|err)$/;
const GO_CRASH = /^(?:panic|fatal error): /m;
/** Google Test and CTest mark a case that did not run by an attribute. */
const NOT_RUN = /^(?:notrun|disabled|skipped)$/;

/** A `failure` or an `error`. */
export interface Fault {
  type: string;
  message: string;
  body: string;
}

export interface TestCase {
  suite: string;
  classname: string;
  name: string;
  file: string;
  /** `flaky` is a case that says itself that it passed on a retry. */
  outcome: "passed" | "failed" | "flaky" | "skipped";
  faults: Fault[];
  /** go-junit-report puts a panic in the suite's output, after the cases. So this is set after the case is passed on. */
  crash?: string;
}

type Attributes = Partial<Record<string, string>>;

/**
 * Reads JUnit's XML in pieces, and keeps no more than one case. It accepts a fragment, and the characters that runners
 * forget to escape. A document's own entities are never expanded, and nothing is fetched.
 */
export class JunitParser {
  /** The first element's name. */
  root: string | undefined;
  /** Why the rest of the text cannot be read. */
  problem: string | undefined;
  readonly #parser: sax.SAXParser;
  readonly #take: (testCase: TestCase) => void;
  readonly #suites: string[] = [];
  #case: TestCase | undefined;
  #fault: { attributes: Attributes; body: LogReader; isFlaky: boolean } | undefined;
  #lastFailed: TestCase | undefined;
  #isInOutput = false;

  constructor(take: (testCase: TestCase) => void) {
    const options = { lowercase: true, noscript: true, position: false, strictEntities: true };
    this.#take = take;
    this.#parser = sax.parser(false, options);
    // sax stops at the end of the first element, and a fragment or several reports in one file have more.
    this.#parser.write("<reports>");
    this.#parser.onopentag = ({ name, attributes }) => this.#open(name, toAttributes(attributes));
    this.#parser.onclosetag = (name) => this.#close(name);
    this.#parser.ontext = this.#parser.oncdata = (text) => this.#addText(text);
    this.#parser.onerror = (error) => this.#recover(error);
  }

  get isJunit(): boolean {
    return SUITE.test(this.root ?? "");
  }

  get isInSuite(): boolean {
    return this.#suites.length > 0;
  }

  write(piece: string): void {
    if (!this.problem) this.#parser.write(piece);
  }

  /** Passes on a case that the text ends in, if it failed. A failure that is itself cut short counts only if asked. */
  end({ keepsCutFailure }: { keepsCutFailure: boolean }): void {
    this.#parser.flush();
    if (keepsCutFailure) this.#closeFault();
    if (this.#case?.outcome === "failed") this.#close("testcase");
  }

  #open(tag: string, attributes: Attributes): void {
    const { name = "", classname = "", file = "", status = "" } = attributes;
    const fault = FAULT.exec(tag);
    this.root ??= tag;
    if (SUITE.test(tag)) {
      this.#suites.push(name);
      this.#lastFailed = undefined;
    } else if (tag === "testcase") {
      const outcome = NOT_RUN.test(status) ? "skipped" : "passed";
      this.#case = { suite: this.#suites.at(-1) ?? "", classname, name, file, outcome, faults: [] };
    } else if (OUTPUT.test(tag)) this.#isInOutput = true;
    else if (fault && this.#case) this.#fault = { attributes, body: new LogReader(), isFlaky: !!fault.groups?.flaky };
    else if (tag === "skipped" && this.#case?.outcome === "passed") this.#case.outcome = "skipped";
  }

  #close(tag: string): void {
    if (SUITE.test(tag)) this.#suites.pop();
    else if (OUTPUT.test(tag)) this.#isInOutput = false;
    else if (FAULT.test(tag)) this.#closeFault();
    else if (tag === "testcase" && this.#case) {
      if (this.#case.outcome === "failed") this.#lastFailed = this.#case;
      this.#take(this.#case);
      this.#case = undefined;
    }
  }

  #closeFault(): void {
    if (!this.#case || !this.#fault) return;
    const { attributes, body, isFlaky } = this.#fault;
    const { type = "", message = "" } = attributes;
    if (this.#case.outcome !== "failed") this.#case.outcome = isFlaky ? "flaky" : "failed";
    if (this.#case.faults.length < MAX_FAULTS) this.#case.faults.push({ type, message, body: body.text() });
    this.#fault = undefined;
  }

  #addText(text: string): void {
    if (!this.#isInOutput) this.#fault?.body.push(text);
    else if (!this.#case && this.#lastFailed) {
      const { crash = "" } = this.#lastFailed;
      const start = crash ? 0 : text.search(GO_CRASH);
      if (start >= 0 && crash.length < MAX_CRASH_LENGTH) this.#lastFailed.crash = crash + text.slice(start);
    }
  }

  /** sax passes on long text in pieces, but only complains of a long `message`, which the body repeats anyway. */
  #recover({ message }: Error): void {
    if (message.endsWith("exceeded: attribValue")) Object.assign(this.#parser, { attribValue: "" });
    else this.problem ??= message;
    this.#parser.resume();
  }
}

function toAttributes(attributes: Record<string, string | sax.QualifiedAttribute>): Attributes {
  return Object.fromEntries(Object.entries(attributes).map(([name, value]) => [name, String(value)]));
}
