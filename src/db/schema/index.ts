export * from "./credentials.ts";
export * from "./journal.ts";
export * from "./limits.ts";
export * from "./memory.ts";
export * from "./policies.ts";
export * from "./sign-in.ts";
export * from "./teams.ts";
export * from "./tombstones.ts";
