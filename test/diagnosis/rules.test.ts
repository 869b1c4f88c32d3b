import { describe, expect, test } from "vitest";
import { repository } from "../support/projects.ts";
import { newUser } from "../support/users.ts";

// Failures that cannot be made on this machine, or that need no project. The rest are in projects.test.ts.

const said = ({ root_cause, fixes }) => [root_cause, fixes[0]?.text, fixes[0]?.command].join("\n");
const cmd = (name: string) =>
  `'${name}' is not recognized as an internal or external command,\noperable program or batch file.`;

async function debugIn(files, errorText: string, args = {}) {
  const dev = await newUser();
  const root = repository({ files });
  await dev.relay(root);
  return dev.debug(errorText.replaceAll("ROOT", root), args);
}

test("rules that need only the text", async () => {
  const dev = await newUser();
  for (const [errorText, wanted, unwanted = /\0/] of [
    ["POST https://example.com/api/checkout 500 (Internal Server Error)", /reason is on the server[\s\S]*Network tab/],
    [
      '  File "<string>", line 1\n    import os; for x in y: print(x)\n               ^^^\nSyntaxError: invalid syntax',
      /never ran[\s\S]*to a file/,
      /JavaScript/,
    ],
    ["Dejabug: sign in first", /Dejabug's own message/],
    ["dejabug relay --allow-all", /no error[\s\S]*dejabug\.cmd/, /ExecutionPolicy/],
    [
      "npx : File C:\\nodejs\\npx.ps1 cannot be loaded because running scripts is disabled on this system.\nAt line:1 char:1",
      /npx\.cmd/,
      /Set-ExecutionPolicy/,
    ],
    [cmd("curl"), /ships with Windows[\s\S]*System32\\curl\.exe/, /install curl/],
    [
      "winget : The term 'winget' is not recognized as the name of a cmdlet, function, script file, or operable program.\nAt line:1 char:1",
      /\$env:LOCALAPPDATA/,
    ],
    [cmd("$ws"), /wrong shell/],
    [cmd("Get-ChildItem"), /wrong shell/],
    [cmd("NODE_ENV"), /POSIX shell syntax/],
    ["GET http://localhost:3000/api/cart net::ERR_CONNECTION_REFUSED", /listening on port 3000[\s\S]*first lines/],
    [
      "TypeError: fetch failed\n    at node:internal/deps/undici:1:1 {\n  [cause]: Error: connect ECONNREFUSED 127.0.0.1:5432\n      at TCPConnectWrap.afterConnect (node:net:1:1)\n}",
      /Postgres is not running/,
    ],
    ["Error: ENOSPC: System limit for number of file watchers reached, watch '/app/src'", /disk is not full/],
    ["cp: error writing 'a.iso': No space left on device", /df -h/],
    ["Error: EACCES: permission denied, mkdir '/usr/local/lib/node_modules/serve'", /belongs to the system/, /^sudo/m],
    ["Error: listen EACCES: permission denied 0.0.0.0:80", /below 1024/],
    [
      ' ERR_PNPM_OUTDATED_LOCKFILE  Cannot install with "frozen-lockfile" because pnpm-lock.yaml is not up to date with package.json',
      /pnpm install/,
    ],
    [
      "[ERROR][tauri::protocol::asset] asset protocol not configured to allow the path: /home/u/a.png",
      /assetProtocol[\s\S]*restart/,
    ],
  ] as const) {
    const answer = await dev.debug(errorText);
    expect(answer.engine, errorText).toBe("rules");
    expect(answer.root_cause, errorText).toBeTruthy();
    expect(said(answer)).toMatch(wanted);
    expect(said(answer)).not.toMatch(unwanted);
  }
});

test("with no evidence of the cause, fix 1 is the check that would tell, and no cause is given", async () => {
  const dev = await newUser();
  for (const [errorText, wanted] of [
    ["ModuleNotFoundError: No module named 'requests'", /sys\.executable/],
    ["No module named requests", /sys\.executable/],
    ["Command 'frobnicate' not found, but can be installed with:\nsudo apt install frob", /command -v frobnicate/],
    [
      "TimeoutError: locator.click: Timeout 30000ms exceeded.\nCall log:\n  - waiting for element to be visible, enabled and stable",
      /not on the page[\s\S]*covered/,
    ],
  ] as const) {
    const answer = await dev.debug(errorText);
    expect(answer.root_cause).toBeNull();
    expect(said(answer)).toMatch(wanted);
    expect(said(answer)).not.toMatch(/pip install|apt install|force/);
  }
});

test("a failure in any wording is taken, and one that no rule explains gets no cause", async () => {
  const dev = await newUser();
  for (const errorText of [
    "Line 44: Undefined symbol",
    "Access is denied.",
    "thread 'main' panicked at src/main.rs:4:19:\nindex out of bounds: the len is 4 but the index is 4",
  ]) {
    expect(await dev.debug(errorText, { language: "markdown" })).toMatchObject({
      engine: "evidence",
      root_cause: null,
      fixes: [],
    });
  }
  for (const errorText of ["me@box:~/shop$ ", "/home/me/shop/app.py", "help"]) {
    expect((await dev.debug(errorText)).notes).toContainEqual(
      expect.stringContaining("neither an error nor a description"),
    );
  }
});

describe("with a project", () => {
  test("Tauri's missing permission becomes an edit to the capability", async () => {
    const answer = await debugIn(
      {
        "src-tauri/capabilities/default.json":
          '{\n  "identifier": "main",\n  "permissions": [\n    "core:default"\n  ]\n}\n',
      },
      "Unhandled Promise Rejection: fs.read_text_file not allowed. Permissions associated with this command: fs:allow-app-read, fs:allow-read-text-file",
    );
    expect(answer.error.framework).toBe("tauri");
    expect(answer.fixes[0]).toMatchObject({
      verification: "checked",
      unified_diff: expect.stringContaining('+    "fs:allow-read-text-file",'),
    });
  });

  test("the framework is the error's, whatever the repository holds", async () => {
    const files = { "package.json": '{"dependencies":{"next":"15"}}', "tool.py": "print(\n" };
    const answer = await debugIn(
      files,
      "  File \"ROOT/tool.py\", line 1\n    print(\n         ^\nSyntaxError: '(' was never closed",
    );
    expect([answer.error.language, answer.error.framework]).toEqual(["python", undefined]);
  });

  test("a path that leads nowhere is walked up to the folder that exists, before any reinstall", async () => {
    const files = { "package.json": "{}", "node_modules/icons/dist/a.svg": "" };
    const answer = await debugIn(
      files,
      "Error: ENOENT: no such file or directory, open 'ROOT/node_modules/icons/dist/svg/a.svg'",
    );
    expect(said(answer)).toMatch(/as far as node_modules\/icons\/dist\.[\s\S]*before reinstalling/);
  });

  test("a manifest that could not be read never yields 'not declared'", async () => {
    const files = { "package.json": '{"dependencies": {"left-pad": ', "a.js": 'require("left-pad");\n' };
    const answer = await debugIn(
      files,
      "Error: Cannot find module 'left-pad'\n    at Object.<anonymous> (ROOT/a.js:1:1)",
    );
    expect(answer.root_cause).toMatch(/package\.json could not be read/);
    expect(answer.environment.manifests).toEqual([{ path: "package.json", unread: "It does not parse." }]);
  });

  test.each([
    ["a word near one of the language's names", "data.length;", "ReferenceError: data is not defined"],
    ["a short method near another", "response.text();", "TypeError: response.text is not a function"],
    [
      "a message that imitates a compiler",
      "user.isAdmin;",
      "Error: No such user. Did you mean\na.js:1:6: isAdmin Did you mean 'isAdmin2'",
    ],
  ])("%s gets no edit", async (_, code, message) => {
    const answer = await debugIn({ "a.js": `${code}\n` }, `${message}\n    at run (ROOT/a.js:1:1)`);
    expect(answer).toMatchObject({ root_cause: null, fixes: [] });
  });

  test("a port that is logged as well as bound is not set twice", async () => {
    const files = { "a.js": "app.listen(3000, () => {\n  console.log('Listening on port: 3000');\n});\n" };
    const answer = await debugIn(files, "Error: listen EADDRINUSE: address already in use :::3000");
    expect(said(answer)).toMatch(/set at a\.js:1.*another process[\s\S]*lsof/);
  });

  test("a name in an error stays one word in a command", async () => {
    const answer = await debugIn({ "a;b$(c).sh": "echo\n" }, "Error: spawn ./a;b$(c).sh EACCES");
    expect(answer.fixes[0].command).toBe("chmod +x 'a;b$(c).sh'");
  });
});
