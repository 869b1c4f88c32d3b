import type { TestContext } from "vitest";
import { lldb } from "../../../src/relay/debug/dap/native/lldb.ts";
import { currentPython, debug, needsAll, project } from "./support.ts";

// One program in each language, line for line the same from line 5 to line 17. Its first argument picks how it ends.

const PYTHON = `import json, os, sys, time
LIMIT = 7
class Node: pass

def double(n):
    twice = n * 2
    return twice

def main():
    text = "é" * 700; big = list(range(100000)); node = Node(); node.name = 'a "b"'; node.next = node
    total = 0
    for i in range(3):
        total += double(i)
        label = json.dumps(total)
    while sys.argv[1] == "spin": time.sleep(double(0.001))
    for arg in sys.argv[2:]: print("<%s>" % arg)
    if sys.argv[1] == "crash": node.missing
    sys.exit(3 + len(sys.stdin.read()))
main()
`;

const GO = `package main
import ("fmt"; "io"; "os"; "strings"; "time")
var LIMIT = 7; type Node struct { name string; next *Node }

func double(n int) int {
	twice := n * 2
	return twice }

func main() {
	text := strings.Repeat("é", 700); big := make([]int, 100000); big[9000] = 9000; node := &Node{name: "a \\"b\\""}; node.next = node
	total := 0
	for i := 0; i < 3; i++ {
		total += double(i)
		_ = fmt.Sprint(total, LIMIT, len(text), len(big)) }
	for os.Args[1] == "spin" { time.Sleep(time.Duration(double(500000))) }
	for _, arg := range os.Args[2:] { fmt.Printf("<%s>\\n", arg) }
	if os.Args[1] == "crash" { node = nil; total = len(node.name) }
	input, _ := io.ReadAll(os.Stdin); os.Exit(3 + len(input))
}
`;

const CPP = `#include "all.h"
int LIMIT = 7;
struct Node { const char *name; Node *next; };

int twice_of(int n) {
  int twice = n * 2;
  return twice; }

int main(int argc, char **argv) {
  std::string text; while (text.size() < 1400) text += "é"; std::vector<int> big(100000); big[9000] = 9000; Node node{"a \\"b\\"", &node};
  int total = 0;
  for (int i = 0; i < 3; i++) {
    total += twice_of(i);
    std::to_string(total + LIMIT); }
  while (!strcmp(argv[1], "spin")) usleep(twice_of(500));
  for (int i = 2; i < argc; i++) printf("<%s>\\n", argv[i]);
  if (!strcmp(argv[1], "crash")) { node.next = nullptr; total = *node.next->name; }
  return getchar() == EOF ? 3 : 4;
}
`;

const HEADERS = ["cstdio", "cstring", "string", "vector", "unistd.h"].map((name) => `#include <${name}>\n`).join("");

type Options = NonNullable<Parameters<typeof debug>[2]>;

function sample(
  name: string,
  extension: string,
  source: string,
  needed: Parameters<typeof needsAll>[1][],
  argv: string[],
) {
  const file = `it's a: folder/main.${extension}`;
  // Go allows none of these characters in the path of a package.
  const path = extension === "go" ? "main.go" : file;
  const files = {
    [path]: source,
    [`unused/other.${extension}`]: source,
    "go.mod": "module sample\ngo 1.21\n",
    "all.h": HEADERS,
    ".gdbinit": "shell touch made",
    ".lldbinit": "platform shell touch made",
  };
  const build = extension === "cpp" ? ["g++", "-g", "-I.", path, "-o", "the $(program)"] : undefined;
  return {
    name,
    file: path,
    unused: `unused/other.${extension}`,
    async start(context: TestContext, args: string[], options: Options = {}) {
      needsAll(context, ...needed);
      const folder = project(files, build);
      const command = [...argv, ...(extension === "py" ? [path] : []), ...args];
      return { folder, ...(await debug(folder, command, name === "lldb" ? { ...options, adapter: lldb } : options)) };
    },
  };
}

export const SAMPLES = [
  sample("debugpy", "py", PYTHON, ["debugpy"], ["python3", "-Bu"]),
  sample("current debugpy", "py", PYTHON, ["a current debugpy"], [currentPython()]),
  sample("delve", "go", GO, ["delve"], ["go", "run", "."]),
  sample("gdb", "cpp", CPP, ["gdb", "g++"], ["./the $(program)"]),
  sample("lldb", "cpp", CPP, ["lldb", "g++"], ["./the $(program)"]),
];
