import { Hono } from "hono";
import { clientLabel } from "../../../core/oauth/client.ts";
import { placesOf } from "../../../db/accounts.ts";
import { answerDeviceCode, findUnansweredCode } from "../../../db/device-codes.ts";
import { throttle } from "../../services/auth/throttle.ts";
import { getStoredClient } from "../../services/oauth/clients.ts";
import { normaliseUserCode } from "../../services/oauth/device.ts";
import { ClientOrigin, ConsentForm, grantFrom, isAllowed } from "./consent.tsx";
import { Field, Problem, Submit, showPage } from "./layout.tsx";
import { askToSignIn, type PageContext, type PageEnv, visit } from "./visit.ts";

const UNKNOWN_CODE = "That code is wrong, has been answered, or has expired. Check it, or start again on the device.";

export const devicePage = new Hono<PageEnv>();

devicePage.on(["GET", "POST"], "/device", visit, async (c) => {
  const { user } = c.var;
  if (!user) return askToSignIn(c);
  const typed = c.req.query("user_code");
  if (!typed) return askForCode(c);

  const refund = await throttle(c.env, "user-code", user.id);
  const code = await findUnansweredCode(c.env, normaliseUserCode(typed));
  if (!code) return askForCode(c, UNKNOWN_CODE);
  await refund();

  const known = await getStoredClient(c.env, code.clientId);
  const client = code.deviceName ? { ...known, client_name: `${clientLabel(known)} on ${code.deviceName}` } : known;
  const question = {
    user,
    client,
    scopes: code.scopes,
    resource: code.resource,
    places: await placesOf(c.env, user.id),
  };
  const ask = (problem?: string): Response | Promise<Response> =>
    showPage(
      c,
      "Connect a device?",
      <>
        <p class="code">{code.userCode}</p>
        <div class="note">
          <p>
            <strong>{clientLabel(client)}</strong> is asking.
          </p>
          <ClientOrigin client={client} />
          <p>Allow it only if your own device shows this code now. If somebody sent you here, deny it.</p>
        </div>
        <ConsentForm c={c} question={question} problem={problem} />
      </>,
    );
  if (c.req.method !== "POST") return ask();

  const grant = isAllowed(c) ? grantFrom(c, question) : undefined;
  if (typeof grant === "string") {
    c.status(400);
    return ask(grant);
  }
  if (!(await answerDeviceCode(c.env, code.hash, grant))) return askForCode(c, UNKNOWN_CODE);
  return showPage(c, grant ? "The device is connected" : "The request is denied", <p>You can close this page.</p>);
});

function askForCode(c: PageContext, problem?: string): Response | Promise<Response> {
  if (problem) c.status(400);
  return showPage(
    c,
    "Connect a device",
    <form method="get" action="/device">
      <Problem text={problem} />
      <Field
        label="The code that your device shows"
        input={{ name: "user_code", autocomplete: "off", autocapitalize: "characters", autofocus: true }}
      />
      <Submit>Continue</Submit>
    </form>,
  );
}
