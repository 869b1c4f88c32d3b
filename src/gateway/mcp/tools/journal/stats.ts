import * as z from "zod";
import { Stats } from "../../../../core/journal/stats.ts";
import { RECORDER_VERSIONS } from "../../../../core/transfer/recorder.ts";
import { VERSION } from "../../../../core/version.ts";
import { countSessions } from "../../../services/journal/sessions.ts";
import { defineTool } from "../shared/tool.ts";
import { narrowing, READS } from "./shared.ts";

const MAX_COUNTS = 10_000;

export const getStats = defineTool({
  ...READS,
  name: "get_stats",
  title: "Journal statistics",
  description: "Counts of sessions by status, language and error type.",
  input: z.strictObject(narrowing),
  output: Stats,
  handler: (args, context) => countSessions(context, args),
});

const Runtime = z.object({ node: z.string(), platform: z.string(), arch: z.string() });
const Config = z.record(z.string(), z.union([z.string(), z.boolean()]));
const Counters = z.object({
  sessions_created: z.number(),
  searches: z.number(),
  imports: z.number(),
  exports: z.number(),
  http_rejections: z.object({}),
});

export const getDiagnostics = defineTool({
  ...READS,
  name: "get_diagnostics",
  title: "Journal diagnostics",
  description: "The gateway's version and settings, and this workspace's counts. It holds no secret.",
  input: z.strictObject(narrowing),
  output: z.object({
    app: z.object({ name: z.string(), version: z.string(), schema_version: z.number() }),
    runtime: Runtime.describe("A Worker has no Node, and cannot see its machine."),
    config: Config.describe("debug-recorder-mcp's settings, none of which can be switched off here."),
    counters: Counters.describe(
      "This workspace's calls since this instance of the Worker started. A rejected request has no workspace.",
    ),
    stats: Stats,
  }),

  async handler(args, context) {
    const calls = (tool: string): number => getCallCount(context.workspace.id, tool);
    return {
      app: { name: "dejabug", version: VERSION, schema_version: RECORDER_VERSIONS.schema_version },
      runtime: { node: "none", platform: "workerd", arch: "unknown" },
      config: {
        database_path: "[CONFIGURED]",
        database_path_configured: true,
        redact_before_store: true,
        remote_http: true,
        http_auth_configured: true,
        allowed_hosts_configured: true,
        allowed_origins_configured: true,
        log_level: "info",
      },
      counters: {
        sessions_created: calls("start_debug_session"),
        searches: calls("search_sessions"),
        imports: calls("import_sessions"),
        exports: calls("export_sessions"),
        http_rejections: {},
      },
      stats: await countSessions(context, args),
    };
  },
});

// Counted in this Worker's memory only, since storing them would turn every search into a write.
const counts = new Map<string, number>();

export function countCall(workspaceId: string, tool: string): void {
  if (counts.size >= MAX_COUNTS) counts.clear();
  counts.set(`${workspaceId} ${tool}`, getCallCount(workspaceId, tool) + 1);
}

function getCallCount(workspaceId: string, tool: string): number {
  return counts.get(`${workspaceId} ${tool}`) ?? 0;
}
