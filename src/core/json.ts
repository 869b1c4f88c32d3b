/** A schema of `zod`, or of `zod/mini`, which the modules on the hook's path use because it loads faster. */
export interface Schema<T> {
  safeParse(value: unknown): { success: true; data: T } | { success: false };
}

/** The value in `text`, or undefined when it is not JSON of that shape. */
export function parseJson<T>(schema: Schema<T>, text: string): T | undefined {
  try {
    const parsed = schema.safeParse(JSON.parse(text));
    return parsed.success ? parsed.data : undefined;
  } catch {
    return undefined;
  }
}

/** `JSON.parse` takes any depth, but what then walks or writes the value would run out of stack. */
export const MAX_JSON_DEPTH = 100;

export function isTooDeep(value: unknown, room = MAX_JSON_DEPTH): boolean {
  if (typeof value !== "object" || value === null) return false;
  return room === 0 || Object.values(value).some((inner) => isTooDeep(inner, room - 1));
}
