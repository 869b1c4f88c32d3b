import { findLine } from "../../log/lines.ts";
import type { Finding, Format } from "../format.ts";

const ROW = /^(?:\S+ +)?(?<pod>\S+) +\d+\/\d+ +(?<status>\S+) /;
const FAILING = /BackOff|Err|OOMKilled|Evicted|Failed|Invalid|CannotRun/;

/** `kubectl get pods`. It says which pods fail and how, but not why. */
export const podTable: Format = {
  language: undefined,
  opening: /^(?:NAMESPACE +)?NAME +READY +STATUS +RESTARTS/,
  read({ lines, at }) {
    const end = findLine(lines, at + 1, (line) => !ROW.test(line));
    const findings = lines.slice(at + 1, end).flatMap((line): Finding[] => {
      const { pod, status = "" } = ROW.exec(line)?.groups ?? {};
      const thrown = { type: status, message: `pod ${pod}`, frames: [] };
      return FAILING.test(status) ? [{ kind: "symptom", chain: [thrown] }] : [];
    });
    return { findings, end };
  },
};
