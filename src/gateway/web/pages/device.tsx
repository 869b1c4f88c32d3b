import { Hono } from "hono";
import { clientLabel } from "../../../core/oauth/client.ts";
import { answerDeviceCode, findDeviceRequest } from "../../services/oauth/authorization.ts";
import { askForConsent, ClientOrigin } from "./consent.tsx";
import { Field, Problem, Submit, showPage } from "./layout.tsx";
import { askToSignIn, type PageContext, type PageEnv, preparePage } from "./session.ts";

const UNKNOWN_CODE = "That code is wrong, has been answered, or has expired. Check it, or start again on the device.";

export const devicePage = new Hono<PageEnv>();

devicePage.on(["GET", "POST"], "/device", preparePage, async (c) => {
  const { user } = c.var;
  if (!user) return askToSignIn(c);
  const typed = c.req.query("user_code");
  if (!typed) return askForCode(c);

  const request = await findDeviceRequest(c.env, user, typed);
  if (!request) return askForCode(c, UNKNOWN_CODE);
  const intro = (
    <>
      <p class="code">{request.userCode}</p>
      <div class="note">
        <p>
          <strong>{clientLabel(request.client)}</strong> is asking.
        </p>
        <ClientOrigin client={request.client} />
        <p>Allow it only if your own device shows this code now. If somebody sent you here, deny it.</p>
      </div>
    </>
  );
  return askForConsent(c, user, request, { title: "Connect a device?", intro }, async (grant) => {
    if (!(await answerDeviceCode(c.env, request.hash, grant))) return askForCode(c, UNKNOWN_CODE);
    return showPage(c, grant ? "The device is connected" : "The request is denied", <p>You can close this page.</p>);
  });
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
