import { newUser, unique } from "../support/users.ts";

/** A user with the journal's habits. */
export async function journalUser(options = {}) {
  const user = await newUser({ path: "/mcp/all", ...options });
  const start = async (fields = {}) =>
    (await user.call("start_debug_session", { title: "A bug", ...fields })).session_id as string;
  return {
    ...user,
    start,
    get: (session_id: string) => user.call("get_session", { session_id }),
    remove: (session_id: string) => user.call("delete_session", { session_id, confirm: true }),
    recall: async (query: string, args = {}) => (await user.call("debug_recall", { query, ...args })).matches,

    /** Opens a session on an error, and records the fix that worked. */
    async solve(stack_trace: string, description: string, fields = {}) {
      const session_id = await start({ stack_trace, ...fields });
      await user.call("add_fix", { session_id, description, worked: true });
      return session_id;
    },
  };
}

export async function teammates() {
  const team = unique("team");
  return [await journalUser({ team }), await journalUser({ team })] as const;
}
