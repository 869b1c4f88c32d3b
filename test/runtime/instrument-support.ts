import { exec } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { repository, scratch } from "../support/projects.ts";
import { newUser } from "../support/users.ts";

/** In each, `line` is in a loop where `item` is "a", then "b". */
export const PROGRAMS = {
  JavaScript: {
    file: "main.mjs",
    text: 'const seen = []\nfor (const item of ["a", "b"]) {\n\tseen.push(item)\n}\nconsole.log("done", seen.length)',
    line: 3,
    condition: 'item === "b"',
    shown: (value) => value,
    needs: ["node", "--version"],
    run: () => "node main.mjs",
  },
  Python: {
    file: "main.py",
    text: 'import os\nseen = []\nfor item in ["a", "b"]:\n\tseen.append(item)\nos.write(1, b"done %d" % len(seen))\nos._exit(0)',
    line: 4,
    condition: 'item == "b"',
    shown: (value) => `'${value}'`,
    needs: ["python3", "--version"],
    run: () => "env -u PYTHONUNBUFFERED python3 main.py",
  },
  Go: {
    file: "main.go",
    text: 'package main\n\nfunc main() {\n\tfmt := 0\n\tfor _, item := range []string{"a", "b"} {\n\t\tfmt += len(item)\n\t}\n\tprintln("done", fmt)\n}',
    line: 6,
    condition: 'item == "b"',
    shown: (value) => value,
    needs: ["go", "version"],
    run: () => "go run main.go",
  },
  Rust: {
    file: "main.rs",
    text: '#![deny(warnings)]\nfn main() {\n\tlet mut seen = Vec::new();\n\tfor item in ["a", "b"].map(String::from) {\n\t\tseen.push(item);\n\t}\n\tprintln!("done {}", seen.len());\n}',
    line: 5,
    condition: 'item == "b"',
    shown: (value) => `"${value}"`,
    needs: ["rustc", "--version"],
    run: (out = join(scratch(), "main")) => `rustc --edition 2021 -o ${out} main.rs && ${out}`,
  },
};

/** Not synchronous: during a long build the client would miss that its idle connection was closed. */
export async function shell(cwd: string, command: string) {
  const { stdout } = await promisify(exec)(`{ ${command}; } 2>&1`, { cwd }).catch(({ stdout }) => {
    throw new Error(`${command} failed:\n${stdout}`);
  });
  return stdout;
}

/** A user whose relay serves these files, and keeps its notes in a folder of its own. */
export async function instrumenter(files, { flags = ["--allow-all"], user = {} } = {}) {
  const root = repository({ files });
  const dev = await newUser({ path: "/mcp/all", ...user });
  const home = scratch();
  const env = { DEJABUG_CONFIG_PATH: join(home, "config.json") };
  return {
    ...dev,
    root,
    home,
    env,
    running: await dev.relay(root, env, flags),
    instrument: (filePath, lineNumber, expression, more = {}) =>
      dev.call("debug_instrument", { filePath, lineNumber, expression, ...more }),
    refusal: (filePath, lineNumber, expression, more = {}) =>
      dev.fail("debug_instrument", { filePath, lineNumber, expression, ...more }),
    cleanup: (args = {}) => dev.call("debug_cleanup", args),
    bytes: (file) => readFileSync(join(root, file)),
    text: (file) => readFileSync(join(root, file), "utf8"),
  };
}
