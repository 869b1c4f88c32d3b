import { base64url } from "jose";
import { Failure } from "../../../core/failure.ts";
import { parseJson, type Schema } from "../../../core/json.ts";

// A cursor is only a place in the caller's own workspace, so it needs no seal.

export function encodeCursor(place: object | undefined): string | undefined {
  return place && base64url.encode(JSON.stringify(place));
}

export function decodeCursor<Place>(schema: Schema<Place>, cursor: string | undefined): Place | undefined {
  if (cursor === undefined) return undefined;
  const isEncoded = /^[\w-]{2,4096}$/.test(cursor) && cursor.length % 4 !== 1;
  const place = isEncoded ? parseJson(schema, new TextDecoder().decode(base64url.decode(cursor))) : undefined;
  if (place) return place;
  throw new Failure("invalid_argument", "cursor is not a next_cursor of this export. Leave it out to start again.");
}
