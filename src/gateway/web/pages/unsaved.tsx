import type { FC } from "hono/jsx";
import { printable } from "../../../core/text/printable.ts";
import type { PageContext } from "./visit.ts";

/** Under a refusal that cannot show its form again. No page is cached, so going back may find the form empty. */
export const Unsaved: FC<{ c: PageContext }> = ({ c }) =>
  c.var.written?.length ? (
    <>
      <p>Here is what you wrote. Copy it before you leave this page.</p>
      {c.var.written.map((text) => (
        <label class="field">
          Not saved
          <textarea readonly rows={8} cols={32}>
            {printable(text)}
          </textarea>
        </label>
      ))}
    </>
  ) : null;
