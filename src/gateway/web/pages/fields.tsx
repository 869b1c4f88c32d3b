import type { FC } from "hono/jsx";
import { PASSWORD_LENGTH } from "../../services/sign-in/password.ts";
import { listProviders } from "../../services/sign-in/providers/index.ts";
import { Field, Form } from "./layout.tsx";
import type { PageContext } from "./session.ts";

// The parts that the pages for signing in and up have in common.

/** Not of type email, which refuses addresses that an operator may have used. */
export const EmailField: FC<{ value?: string; fixed?: boolean }> = ({ value, fixed }) => (
  <Field
    label="Email"
    input={{
      name: "email",
      inputmode: "email",
      autocomplete: "username",
      autocapitalize: "none",
      spellcheck: false,
      value,
      readonly: fixed,
      autofocus: !value,
    }}
  />
);

export const NewPasswordField: FC = () => (
  <Field
    label="New password"
    hint={`At least ${PASSWORD_LENGTH.min} characters.`}
    input={{ name: "password", type: "password", autocomplete: "new-password", minlength: PASSWORD_LENGTH.min }}
  />
);

export const ProviderButtons: FC<{ c: PageContext; next: string }> = ({ c, next }) => (
  <>
    {listProviders(c.env).map(({ id, name }) => (
      <Form c={c} action={`/sign-in/${id}`} hidden={{ next }}>
        <button type="submit">Continue with {name}</button>
      </Form>
    ))}
  </>
);
