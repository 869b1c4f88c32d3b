import type { FC } from "hono/jsx";
import * as z from "zod";
import { Label } from "../../../../core/accounts/names.ts";
import { Failure } from "../../../../core/failure.ts";
import type { Scope } from "../../../../core/principal.ts";
import { SCOPE_DESCRIPTIONS } from "../../pages/consent.tsx";
import { Field, Form, Submit } from "../../pages/layout.tsx";
import { readField } from "../../pages/session.ts";
import type { Member } from "../member.tsx";
import { Card } from "../parts/blocks.tsx";
import { parseForm, Select } from "../parts/forms.tsx";
import { tabPath } from "./frame.tsx";

const DAY_MS = 86_400_000;
const EXPIRIES = ["7", "30", "90", "365", "never"] as const;
const DEFAULT_EXPIRY = "90";

const KeyForm = z.object({
  name: Label.refine((name) => name !== "", "expected some visible text"),
  expires: z.enum(EXPIRIES).default(DEFAULT_EXPIRY),
});

export function parseNewKey(member: Member): { name: string; scopes: Scope[]; expiresAt: Date | undefined } {
  const { name, expires } = parseForm(KeyForm, member.c);
  const ticked = member.c.var.form.getAll("scopes");
  const scopes = member.scopes.filter((scope) => ticked.includes(scope));
  if (scopes.length === 0) throw new Failure("invalid_argument", "Tick at least one thing that the key may do.");
  return { name, scopes, expiresAt: expires === "never" ? undefined : new Date(Date.now() + Number(expires) * DAY_MS) };
}

export const NewKey: FC<{ member: Member; wasRefused: boolean }> = ({ member, wasRefused }) => {
  const { c } = member;
  return (
    <Card title="New key">
      <Form c={c} action={tabPath(member, "Keys")}>
        <Field label="Name" input={{ name: "name", value: wasRefused ? readField(c, "name") : "", maxlength: 200 }} />
        <fieldset class="choices">
          <legend>It may</legend>
          {member.scopes.map((scope) => (
            <label>
              <input
                type="checkbox"
                name="scopes"
                value={scope}
                checked={!wasRefused || c.var.form.getAll("scopes").includes(scope)}
              />
              <span>
                {SCOPE_DESCRIPTIONS[scope][0]} <small>{SCOPE_DESCRIPTIONS[scope][1]}</small>
              </span>
            </label>
          ))}
        </fieldset>
        <Select
          label="Expires"
          name="expires"
          value={(wasRefused && readField(c, "expires")) || DEFAULT_EXPIRY}
          options={EXPIRIES.map((days) => [days, days === "never" ? "Never" : `In ${days} days`])}
        />
        <Submit>Create key</Submit>
      </Form>
    </Card>
  );
};
