/** A short loop with a few locals. It ends by itself, long after the last step that is timed. */
export interface StepProgram {
  name: string;
  files: Record<string, string>;
  /** A line inside the loop. */
  at: { file: string; line: number };
  /** Must succeed first: it checks for the debugger, and builds. */
  setup?: string;
  /** Absent for a program that is attached to. */
  command?: string;
}

const JAVASCRIPT = `function count(label) {
  let total = 0;
  for (let i = 0; i < 10000; i++) {
    total += i;
    total %= 1000;
  }
  return label + total;
}
count("total");
`;

const PYTHON = `def count(label):
    total = 0
    for i in range(10000):
        total += i
        total %= 1000
    return label + str(total)

count("total")
`;

const GO = `package main

func main() {
	label, total := "total", 0
	for i := 0; i < 10000; i++ {
		total += i
		total %= 1000
	}
	println(label, total)
}
`;

const C = `int main(void) {
  const char *label = "total";
  int total = 0;
  for (int i = 0; i < 10000; i++) {
    total += i;
    total %= 1000;
  }
  return label[0] == total;
}
`;

const node = { files: { "loop.cjs": JAVASCRIPT }, at: { file: "loop.cjs", line: 4 } };

export const PEER_PROGRAM = { ...node, name: "peer, Node, launched", command: "node loop.cjs" };

export const STEP_PROGRAMS: StepProgram[] = [
  { ...node, name: "Node, launched", command: "node loop.cjs" },
  { ...node, name: "Node, attached" },
  {
    name: "Python",
    files: { "loop.py": PYTHON },
    at: { file: "loop.py", line: 4 },
    setup: "python3 -c 'import debugpy'",
    command: "python3 loop.py",
  },
  {
    name: "Go",
    files: { "loop.go": GO, "go.mod": "module loop\n\ngo 1.21\n" },
    at: { file: "loop.go", line: 6 },
    setup: "dlv version && go version",
    command: "go run .",
  },
  {
    name: "C",
    files: { "loop.c": C },
    at: { file: "loop.c", line: 5 },
    setup: "(command -v gdb || command -v lldb-dap) && cc -g -O0 loop.c -o loop",
    command: "./loop",
  },
];
