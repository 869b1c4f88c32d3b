import * as z from "zod";
import { parseJson } from "../../core/json.ts";
import type { PerfReport } from "../../core/protocol/browser.ts";
import { ProjectReader } from "../evidence/project-reader.ts";
import type { Root } from "../root.ts";

const MANIFESTS_READ = 50;
const TAURI_CONFIG = /(?:^|\/)(?:tauri\.conf\.json5?|Tauri\.toml)$/;

const Names = z.record(z.string(), z.unknown()).optional();
const Manifest = z.object({ dependencies: Names, devDependencies: Names });

type Reliability = Pick<PerfReport, "metricsReliability" | "caveat" | "advice">;

const TAURI: Reliability = {
  metricsReliability: "low",
  caveat:
    "This is a Tauri project, and the page was measured in headless Chrome. The app runs in the system's webview, with Tauri's commands, which fail here.",
  advice: "Profile in the app's own web inspector, and time slow commands on the Rust side.",
};

const ELECTRON: Reliability = {
  metricsReliability: "low",
  caveat:
    "This is an Electron project, and the page was measured in headless Chrome, without its preload script or its main process.",
  advice: "Profile in the window's own DevTools, or record a trace with Electron's contentTracing.",
};

/** How far to trust the metrics. A Tauri or Electron page behaves differently outside its webview. */
export async function assessReliability(root: Root): Promise<Reliability> {
  const { project } = await ProjectReader.from(root, undefined);
  const files = await project.files();
  if (files.some((path) => TAURI_CONFIG.test(path))) return TAURI;

  const manifests = files.filter((path) => /(?:^|\/)package\.json$/.test(path)).sort((a, b) => a.length - b.length);
  const names = (await project.readAllowed(manifests.slice(0, MANIFESTS_READ))).flatMap(({ lines }) => {
    const { dependencies, devDependencies } = parseJson(Manifest, lines.join("\n")) ?? {};
    return Object.keys({ ...dependencies, ...devDependencies });
  });
  if (names.includes("@tauri-apps/api")) return TAURI;
  return names.includes("electron") ? ELECTRON : { metricsReliability: "high" };
}
