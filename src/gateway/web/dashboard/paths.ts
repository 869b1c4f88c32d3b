export { errorPath, logPath, pathTo, sessionPath, workspacePath } from "../../http/paths.ts";
