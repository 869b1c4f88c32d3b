import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const common = { absWorkingDir: root, bundle: true, format: "esm", logLevel: "warning" };
