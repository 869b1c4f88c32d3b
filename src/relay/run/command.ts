/** A command that the grants have allowed. It is run as it stands, with no shell. */
export interface Command {
  argv: [string, ...string[]];
  /** Absolute, and inside the root. */
  cwd: string;
  /** Added to the relay's own environment. */
  env: Record<string, string>;
  /** Names to remove from that environment. */
  unset?: string[] | undefined;
}

/** The environment that a command starts with. DEJABUG_* settings are left out, since one of them is the user's key. */
export function buildEnvironment({ env, unset = [] }: Pick<Command, "env" | "unset">): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("DEJABUG_"));
  return Object.fromEntries([...inherited, ...Object.entries(env)].filter(([name]) => !unset.includes(name)));
}
