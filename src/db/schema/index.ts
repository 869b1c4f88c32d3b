export * from "./credentials.ts";
export * from "./journal.ts";
export * from "./memory.ts";
export * from "./policies.ts";
export * from "./summaries.ts";
export * from "./teams.ts";
