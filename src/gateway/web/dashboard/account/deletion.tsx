import { Hono } from "hono";
import { Email } from "../../../../core/accounts/names.ts";
import { Failure, toResult } from "../../../../core/failure.ts";
import { deleteAccount, planAccountDeletion } from "../../../services/deletion/deletion.ts";
import { Form, Problem, showPage } from "../../pages/layout.tsx";
import { type PageEnv, readField, signOut } from "../../pages/session.ts";
import { asMember, handleChange, type Member } from "../member.tsx";
import { Card, Facts } from "../parts/blocks.tsx";
import { Confirmation } from "../settings/frame.tsx";
import { render } from "../shell.tsx";

const HEADING = { title: "Delete your account" };

export const deletionPages = new Hono<PageEnv>();

deletionPages.get("/", asMember("read", showDeletion));

deletionPages.post(
  "/",
  handleChange(
    "read",
    async (member) => {
      const { c, user } = member;
      if (Email.safeParse(readField(c, "confirm")).data !== user.email) {
        throw new Failure("refused", "That is not your address. Nothing was deleted.");
      }
      if (!(await deleteAccount(member))) {
        return showDeletion(member, "Your account is only partly deleted so far. Press the button again to carry on.");
      }
      await signOut(c);
      c.set("user", undefined);
      return showPage(c, "Your account is deleted", <p>Its keys, clients and relays have stopped.</p>);
    },
    showDeletion,
  ),
);

async function showDeletion(member: Member, problem?: string): Promise<Response> {
  const { c, user } = member;
  const plan = await toResult(() => planAccountDeletion(member));
  if (!plan.ok) return render(member, HEADING, <Problem text={plan.error.message} />);
  const { teams_deleted, teams_left } = plan.value;
  const alone = teams_deleted.map((slug) => `, and the team ${slug}`).join("");
  const facts = {
    Deleted: `Your private workspace${alone}, with all projects, errors and fixes.`,
    Stopped: "All your keys, clients and relays.",
    Kept: teams_left.length > 0 && `What you added to ${teams_left.join(", ")}, without your address.`,
  };
  return render(
    member,
    HEADING,
    <div class="stack slim">
      <Problem text={problem} />
      <Card title="This cannot be undone">
        <Facts facts={facts} />
        <Form c={c}>
          <Confirmation word={user.email} typed={problem && readField(c, "confirm")} />
          <button type="submit" class="danger">
            Delete my account
          </button>
        </Form>
      </Card>
    </div>,
  );
}
