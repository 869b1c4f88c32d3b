import type { Format } from "../format.ts";

export const DOTNET_FORMATS: readonly Format[] = [];
