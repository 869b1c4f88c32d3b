import type { Command } from "commander";

export function describeSetupCommands(_program: Command): void {}
