import { expect, test } from "vitest";
import { freePort } from "../support/free-port.ts";
import { developer } from "./support.ts";

// The two workflows in mcp-debugger-node's manual, call for call.

test("a simple script", async () => {
  const script =
    "function greet(who) {\n  return 'hi ' + who;\n}\nconst name = process.env.WHO;\nconst text = greet(name);\nconsole.log(text);\nnull.x;\n";
  const dev = await developer({ "script.js": script });
  await dev.do("reset", {
    target: { cwd: dev.root, command: "node", args: ["--inspect-brk=0", "script.js"], env: { WHO: "you" } },
  });
  await dev.do("set_breakpoint", { urlRegex: "script\\.js$", lineNumber: 4 });
  expect(await dev.do("resume")).toMatchObject({ reason: "breakpoint", lineNumber: 4, line: 5 });
  expect((await dev.do("get_variables")).variables).toMatchObject({ name: "'you'" });
  expect((await dev.do("evaluate", { expression: "name.length" })).value).toBe("3");
  expect(await dev.do("step_into")).toMatchObject({ lineNumber: 1, locals: { who: "'you'" } });
  await dev.do("step_over");
  expect(await dev.do("step_over")).toMatchObject({ lineNumber: 5, locals: { text: "'hi you'" } });
  expect(await dev.do("resume")).toMatchObject({
    reason: "exception",
    lineNumber: 6,
    columnNumber: 5,
    exception: { className: "TypeError", description: "TypeError: Cannot read properties of null (reading 'x')" },
  });
});

test("an event-driven server", async () => {
  const port = await freePort();
  const server = `require("http").createServer((req, res) => {\n  const users = ["a"];\n  res.end(JSON.stringify(users));\n}).listen(${port}, "127.0.0.1");\n`;
  const dev = await developer({ "server.js": server });
  await dev.do("reset", { target: { cwd: dev.root, command: "node", args: ["--inspect-brk=0", "server.js"] } });
  await dev.do("set_breakpoint", { urlRegex: "server\\.js$", lineNumber: 2 });
  expect(await dev.do("continue")).toMatchObject({ state: "running" });

  const curl = () => fetch(`http://127.0.0.1:${port}/api/users`).then((response) => response.text(), curl);
  const response = curl();
  expect(await dev.do("wait_for_pause")).toMatchObject({ state: "paused", lineNumber: 2 });
  expect((await dev.do("evaluate", { expression: "req.url" })).value).toBe("'/api/users'");
  expect((await dev.do("get_variables")).variables).toMatchObject({ users: "['a']" });
  await dev.do("continue");
  expect(await response).toBe('["a"]');
});
