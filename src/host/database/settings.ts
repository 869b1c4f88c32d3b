import { z } from "zod";

export const BRIDGE_HOST = "127.0.0.1";

/** The environment variable that carries the database process's settings, as JSON. */
export const SETTINGS_VARIABLE = "DEJABUG_DATABASE_SETTINGS";

export const settingsSchema = z.object({
  port: z.int(),
  secret: z.string().min(1),
  source: z.union([z.object({ url: z.string() }), z.object({ folder: z.string(), packageRoot: z.string() })]),
});

export type Settings = z.infer<typeof settingsSchema>;
