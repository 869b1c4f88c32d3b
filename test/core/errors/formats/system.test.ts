import { describe } from "vitest";
import { reads, signsAlike } from "./first-error.ts";

describe("shells and system tools", () => {
  reads([
    {
      name: "bash",
      text: "bin/deploy: line 3: cd: web: No such file or directory",
      message: "cd: web: No such file or directory",
      at: "bin/deploy:3",
      language: "shell",
    },
    {
      name: "a CI step's script",
      text: "/home/runner/work/_temp/a1.sh: line 1: helm: command not found",
      message: "helm: command not found",
      language: "shell",
    },
    {
      name: "zsh",
      text: "./run.zsh:2: no matches found: *.log",
      message: "no matches found: *.log",
      at: "run.zsh:2",
      language: "shell",
    },
    {
      name: "fish",
      text: `fish: Unknown command: helm
run.fish (line 2):`,
      message: "Unknown command: helm",
      at: "run.fish:2",
      language: "shell",
    },
    {
      name: "shellcheck",
      text: `In run.sh line 2:
rm $1
   ^-- SC2086 (info): Double quote it.`,
      type: "SC2086",
      message: "Double quote it.",
      at: "run.sh:2",
      language: "shell",
    },
    {
      name: "a signal",
      text: "run.sh: line 4:  812 Segmentation fault      (core dumped) ./app -v",
      message: "Segmentation fault: app",
      at: "run.sh:4",
      language: "shell",
    },
    {
      name: "an OS error",
      text: "/bin/mkdir: cannot create directory 'out': File exists",
      message: "mkdir: cannot create directory 'out': File exists",
    },
    {
      name: "a Windows error",
      text: "The system cannot find the path specified.",
      message: "The system cannot find the path specified",
    },
    {
      name: "the loader",
      text: "dyld[81]: Library not loaded: @rpath/libz.dylib",
      message: "Library not loaded: @rpath/libz.dylib",
    },
    {
      name: "Docker's daemon",
      text: "docker: Error response from daemon: network web not found.",
      message: "network web not found.",
    },
    {
      name: "a RUN step's known error",
      text: `#5 0.21 E: Unable to locate package vimm
#5 ERROR: process "/bin/sh -c ./setup" did not complete successfully: exit code: 1
------
 > [2/2] RUN ./setup:
0.21 E: Unable to locate package vimm
------
Dockerfile:2
--------------------
ERROR: failed to solve: process "/bin/sh -c ./setup" did not complete successfully: exit code: 1`,
      message: "Unable to locate package vimm",
    },
    {
      name: "a RUN step's unknown error",
      text: `#5 ERROR: process "/bin/sh -c ./setup" did not complete successfully: exit code: 1
------
 > [2/2] RUN ./setup:
0.21 licence key is missing
------
Dockerfile:2
--------------------
ERROR: failed to solve: process "/bin/sh -c ./setup" did not complete successfully: exit code: 1`,
      message: "licence key is missing",
    },
    {
      name: "a silent RUN step",
      text: `#5 ERROR: process "/bin/sh -c ./setup" did not complete successfully: exit code: 1
------
 > [2/2] RUN ./setup:
------
Dockerfile:2
--------------------
ERROR: failed to solve: process "/bin/sh -c ./setup" did not complete successfully: exit code: 1`,
      message: 'process "/bin/sh -c ./setup" did not complete successfully: exit code: 1',
      at: "Dockerfile:2",
    },
    { name: "git", text: "fatal: couldn't find remote ref next", message: "couldn't find remote ref next" },
    {
      name: "ssh under git",
      text: `Host key verification failed.
fatal: Could not read from remote repository.`,
      message: "Host key verification failed",
    },
    {
      name: "curl",
      text: "curl: (6) Could not resolve host: api.test",
      type: "curl (6)",
      message: "Could not resolve host: api.test",
    },
    {
      name: "kubectl",
      text: 'Error from server (NotFound): secrets "db" not found',
      type: "NotFound",
      message: 'secrets "db" not found',
    },
    {
      name: "Terraform",
      text: `╷
│ Error: Unsupported argument
│
│   on main.tf line 3, in resource "a" "b":
│    3:   sise = 1
│
│ No "sise" here.
╵`,
      message: 'Unsupported argument\nNo "sise" here.',
      at: "main.tf:3",
    },
    {
      name: "an error after a survivable one",
      text: `rm: cannot remove 'out': No such file or directory
a.c:1:1: error: bad`,
      message: "bad",
      at: "a.c:1",
      language: "c",
    },
  ]);

  signsAlike([
    [
      "sh and cmd.exe",
      "sh: 1: vite: not found",
      `'vite' is not recognized as an internal or external command,
operable program or batch file.`,
    ],
    ["bash and zsh", "-bash: vite: command not found", "zsh: command not found: vite"],
    [
      "curl's versions",
      "curl: (7) Failed to connect to db port 80: Connection refused",
      "curl: (7) Failed to connect to db port 80 after 2 ms: Couldn't connect to server",
    ],
    [
      "two pods of a deployment",
      'Error from server (NotFound): pods "api-7d9c6b5f4d-xkqzp" not found',
      'Error from server (NotFound): pods "api-5f6b7c8d9b-wvbmt" not found',
    ],
  ]);
});
