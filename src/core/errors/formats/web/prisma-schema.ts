import { toFrame } from "../../thrown.ts";
import { type Format, toReading } from "../format.ts";

const PLACE = /^ +--> +(?<file>.+\.prisma):(?<line>\d+)$/;

export const prismaSchema: Format = {
  opening: /^error: (?<message>.+)/,
  read({ lines, at, groups: { message = "" } }) {
    const place = PLACE.exec(lines[at + 1] ?? "")?.groups;
    return place && toReading("error", { message, frames: [toFrame(place)] }, at + 2);
  },
};
