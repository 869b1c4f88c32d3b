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
