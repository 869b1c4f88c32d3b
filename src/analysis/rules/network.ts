import { type Facts, formatPlaces, replaceAt } from "./facts.ts";
import { LAST_RESORT, LIKELY, POSSIBLE, type Rule, toExplanation } from "./rule.ts";

const SERVICES: Record<string, string> = {
  3306: "MySQL",
  5432: "Postgres",
  5672: "RabbitMQ",
  6379: "Redis",
  9200: "Elasticsearch",
  11434: "Ollama",
  27017: "MongoDB",
};
const LOCAL = String.raw`(?:localhost|127\.0\.0\.1|\[?::1\]?)`;
const BINDS = /\b(?:listen|bind)\w*\(|Server\(/i;

const portInUse: Rule = {
  matches: [
    /EADDRINUSE.*:(?<port>\d{2,5})\b/,
    /:(?<port>\d{2,5})(?:: bind: address already in use| failed: port is already allocated)/,
    /[Pp]ort (?<port>\d{2,5}) (?:is|was) (?:already )?in use/,
    /[Aa]ddress already in use/,
  ],
  asks: (group) => ({ literals: [group("port")] }),
  explain(group, facts) {
    const port = group("port") || findPortInSource(facts);
    const settings = facts.mentions(port).filter(({ text }) => setsPort(text, port));
    const [first, second] = settings;
    // Twice in one file is two servers. In two files it is more often a server and its client.
    if (first && second && first.file === second.file) {
      const cause = `Port ${port} is set twice, at ${formatPlaces([first, second])}, so the second server finds the first on the same port.`;
      return toExplanation(cause, {
        text: `Give the second a different port: ${second.text.trim()}`,
        changes: [replaceAt(second, port, String(Number(port) + 1))],
        confidence: LIKELY,
      });
    }
    const bindsTwice = (facts.source?.lines.filter((line) => BINDS.test(line)).length ?? 0) > 1;
    const holder = bindsTwice
      ? `another listener in ${facts.source?.path}, or an earlier run`
      : "another process, most often an earlier run of this one";
    return toExplanation(
      `Something is already listening on ${port ? `port ${port}` : "that port"}${first ? ` (set at ${formatPlaces([first])})` : ""}: ${holder}.`,
      {
        text: "See which process holds the port, and stop it if it is yours.",
        command: `lsof -nP -iTCP${port && `:${port}`} -sTCP:LISTEN`,
        confidence: bindsTwice ? POSSIBLE : LIKELY,
      },
      { text: "Or listen on another port. In a test, port 0 picks a free one.", confidence: POSSIBLE },
    );
  },
};

const privilegedPort: Rule = {
  matches: [/listen EACCES.*:(?<port>\d{1,3}|10[01]\d|102[0-3])$/, /:(?<port>\d{1,3}): bind: permission denied/],
  explain: (group) =>
    toExplanation(`Port ${group("port")} is below 1024, which only root may listen on.`, {
      text: "Listen on a port above 1023, and put a proxy in front if need be.",
      confidence: LIKELY,
    }),
};

const nothingListening: Rule = {
  matches: [
    new RegExp(String.raw`ECONNREFUSED (?<host>${LOCAL}):(?<port>\d+)`),
    new RegExp(String.raw`ERR_CONNECTION_REFUSED at \w+://${LOCAL}:(?<port>\d+)`),
    new RegExp(
      String.raw`${LOCAL}(?::|', port=|".*port )(?<port>\d+).{0,400}(?:ERR_CONNECTION_REFUSED|[Cc]onnection refused)`,
    ),
  ],
  explain(group) {
    const port = group("port");
    const service = SERVICES[port];
    return toExplanation(
      `Nothing on this machine is listening on port ${port}: ${service ?? "the server"} is not running, stopped as it started, or listens on another port.`,
      {
        text: `Start ${service ?? "the server"} in a terminal of its own, where its first lines can be read. They say which port it took, or why it stopped.`,
        confidence: POSSIBLE,
      },
      group("host").includes("::1") && {
        text: "localhost led to IPv6. If the server listens on IPv4 only, connect to 127.0.0.1.",
        confidence: POSSIBLE,
      },
    );
  },
};

const playwrightWait: Rule = {
  matchesWholeText: true,
  matches: [
    /Timeout \d+ms exceeded[\s\S]{0,2000}?waiting for (?:element to be visible, enabled and stable|(?:locator|getBy\w+)\()/,
  ],
  explain: () =>
    toExplanation(
      null,
      {
        text: "This is the driver saying that it could not act, and no fault in the app yet. Print await locator.count(): 0 means that the element is not on the page, and more means that it is there but covered, disabled or moving.",
        confidence: POSSIBLE,
      },
      {
        text: "As a test workaround only, { force: true } skips those waits. It would also hide a real overlay.",
        confidence: LAST_RESORT,
      },
    ),
};

export const NETWORK_RULES = [portInUse, privilegedPort, nothingListening, playwrightWait];

function findPortInSource({ line, source }: Facts): string {
  return (/\b\d{4,5}\b/.exec(line) ?? /(?<=port\w*\W{1,4})\d{4,5}\b/i.exec(source?.lines.join("\n") ?? ""))?.[0] ?? "";
}

/** A log line or a comment may name the port too. */
function setsPort(line: string, port: string): boolean {
  const setting = new RegExp(String.raw`(?:port\w*["']?\s*[:=]|(?:listen|bind)\w*\().*\b${port}\b`, "i");
  return setting.test(line) && !/^\s*(?:console|log|print|\/\/|#|\*)/i.test(line);
}
