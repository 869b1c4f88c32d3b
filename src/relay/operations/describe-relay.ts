import { redactCredentials } from "../../core/redaction/redact.ts";
import type { Operation } from "./operation.ts";

export const describeRelay: Operation<"describe_relay"> = async ({ grants, history }) => {
  const allowed = await grants.list();
  return {
    output: {
      grants: { ...allowed, run: allowed.run.map((text) => redactCredentials(text)) },
      history: history.list(),
    },
    did: "listed its grants and what it has done, for the dashboard",
  };
};
