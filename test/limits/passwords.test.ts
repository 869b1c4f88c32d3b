import { afterAll, beforeAll, expect, test } from "vitest";
import { launchGateway } from "../support/gateway.ts";
import { unique } from "../support/users.ts";
import { newAddress, PASSWORD, person, visitor } from "../support/visitor.ts";

let gateway: Awaited<ReturnType<typeof launchGateway>>;
beforeAll(async () => {
  gateway = await launchGateway({ DEJABUG_SIGNUP: "open" });
});
afterAll(() => gateway.remove());

const atOnce = (count: number, send) => Promise.all(Array.from({ length: count }, send));
const stranger = () => ({ email: `${unique("dev")}@example.com`, password: PASSWORD });

function expectOneThrottled(answers, wait: RegExp) {
  const refused = answers.filter(({ status }) => status >= 429);
  expect(refused).toMatchObject([{ status: 429, text: expect.stringMatching(wait) }]);
  expect(refused[0].text).toContain("too many attempts");
  expect(Number(refused[0].headers.get("Retry-After"))).toBeGreaterThan(0);
}

test("one address has 20 sign-ups an hour, and 30 passwords hashed a minute", async () => {
  const browser = visitor(gateway.url);
  const [signUp, signIn] = [await browser.open("/sign-up"), await browser.open("/sign-in")];
  // All at once, so that the minute cannot turn over while they are hashed.
  const answers = await Promise.all([
    atOnce(21, () => signUp.press("Create account", stranger())),
    atOnce(11, () => signIn.press("Sign in", stranger())),
  ]);
  const isHourly = ({ headers }) => Number(headers.get("Retry-After")) > 60;
  expectOneThrottled(answers[0].filter(isHourly), /in 60 minutes/);
  expectOneThrottled(
    answers.flat().filter((answer) => !isHourly(answer)),
    /in \d+ s/,
  );
});

test("an account takes 30 wrong passwords from all addresses", async () => {
  const { email } = await person({ gateway });
  const page = await visitor(gateway.url).open("/sign-in");
  const send = (password: string) => page.press("Sign in", { email, password }, newAddress());
  expectOneThrottled(await atOnce(31, () => send("not the password")), /in 15 minutes/);
  expect((await send(PASSWORD)).status).toBe(429);
});

test("32 passwords wait to be checked, and one that is turned away does not count as wrong", async () => {
  const page = await visitor(gateway.url).open("/sign-in");
  const callers = Array.from({ length: 60 }, () => ({ fields: stranger(), address: newAddress() }));
  const send = ({ fields, address }) => page.press("Sign in", fields, address);
  const answers = await Promise.all(callers.map(send));
  expect(answers.filter(({ status }) => status === 400).length).toBeGreaterThanOrEqual(32);
  const turnedAway = answers.findIndex(({ status }) => status !== 400);
  expect(answers[turnedAway]).toMatchObject({ status: 503, text: expect.stringContaining("Too many people") });

  expectOneThrottled(await atOnce(11, () => send(callers[turnedAway])), /in 1\d minutes/);
});
