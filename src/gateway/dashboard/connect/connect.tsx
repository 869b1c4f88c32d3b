import type { FC } from "hono/jsx";
import { originOf } from "../../addresses.ts";
import type { Member } from "../member.tsx";

export const Connect: FC<{ member: Member }> = ({ member }) => <pre>{originOf(member.c)}/mcp</pre>;
