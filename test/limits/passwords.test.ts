import { afterAll, beforeAll, expect, test } from "vitest";
import { launchGateway } from "../support/gateway.ts";
import { unique } from "../support/users.ts";
import { asOperator, newAddress, PASSWORD, person, visitor } from "../support/visitor.ts";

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

test("an account takes 30 wrong passwords, which lock out no browser or address that has signed in, until a reset", async () => {
  const [user, other] = [await person({ gateway }), await person({ gateway })];
  const { email } = user;
  const signIn = async (password: string, address = {}, browser = visitor(gateway.url)) =>
    (await browser.open("/sign-in")).press("Sign in", { email, password }, address);
  const office = newAddress();
  await signIn(PASSWORD, office);
  for (const each of [user, other]) await (await each.open("/account")).press("Sign out");
  expectOneThrottled(await atOnce(31, () => signIn("not the password")), /in 15 minutes/);

  expect((await signIn(PASSWORD)).status).toBe(429);
  expect((await signIn(PASSWORD, {}, other)).status, "a browser known to another account").toBe(429);
  expect((await signIn(PASSWORD, office)).status, "the address").toBe(200);
  expectOneThrottled(await atOnce(11, () => signIn("guess", office)), /in 1\d minutes/);
  expect((await signIn(PASSWORD, office, user)).status, "the browser, even at that address").toBe(200);

  const password = "a newer password";
  const { url } = await asOperator("/reset-password", { email }, gateway);
  await (await visitor(gateway.url).open(url)).press("Set password", { password });
  expect([(await signIn(password)).status, (await signIn(password, office)).status]).toEqual([200, 200]);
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
