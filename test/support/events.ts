const ENVELOPE = { workspaceId: "ws", projectId: "prj", signature: "v1:a", logId: "log", by: person("author"), at: 0 };

export function person(id: string) {
  return { id, email: `${id}@example.com` };
}

export function sighted(fields = {}) {
  return {
    ...ENVELOPE,
    type: "sighted",
    headline: "Error",
    text: "Error",
    witness: {},
    filesRead: [],
    engine: "evidence",
    offered: [],
    ...fields,
  };
}

export function reported(lesson: object, fields = {}) {
  return { ...ENVELOPE, type: "reported", report: { result: "unused" }, lesson, ...fields };
}
