import { describe } from "vitest";
import { reads } from "./first-error.ts";

describe("Go", () => {
  reads([
    {
      name: "a panic, past the handler that rethrew it",
      text: `panic: no shelf [recovered]
\tpanic: no shelf

goroutine 7 [running]:
main.guard.func1()
\t/app/guard.go:9 +0x1d
panic({0x5a, 0x6b})
\t/opt/go/src/runtime/panic.go:770 +0x132
strings.Repeat({0x1, 0x1}, 0x2)
\t/opt/go/src/strings/strings.go:5 +0x1
depot/net.(*Shelf).Put(...)
\t/app/net/shelf.go:14`,
      type: "panic",
      message: "no shelf",
      at: "/app/net/shelf.go:14",
      language: "go",
    },
    {
      name: "a panic that net/http logged",
      text: `2025/03/01 10:00:00 http: panic serving 127.0.0.1:50112: no shelf
goroutine 7 [running]:
main.show({0x1, 0x2})
\t/app/main.go:9 +0x1d`,
      type: "panic",
      message: "no shelf",
      at: "/app/main.go:9",
      language: "go",
    },
    {
      name: "a race",
      text: `WARNING: DATA RACE
Write at 0x00c0 by goroutine 8:
  main.add()
      /app/main.go:5 +0x3c

Previous read at 0x00c0 by goroutine 7:
  main.show()
      /app/main.go:9 +0x2c`,
      message: "data race",
      at: "/app/main.go:5",
      language: "go",
    },
    {
      name: "golangci-lint",
      text: `stock/s.go:8:9: Error return value of \`f.Close\` is not checked (errcheck)
\tf.Close()
\t       ^`,
      message: "Error return value of `f.Close` is not checked (errcheck)",
      at: "stock/s.go:8",
      language: "go",
    },
    {
      name: "the go command",
      text: `go: downloading example.org/q v1.0.0
go: example.com/depot imports
\texample.org/q: module lookup disabled by GOPROXY=off`,
      message: "example.org/q: module lookup disabled by GOPROXY=off",
      language: "go",
    },
    {
      name: "parallel tests",
      text: `=== RUN   TestA
=== PAUSE TestA
=== RUN   TestB
    s_test.go:20: got 3 rows
=== CONT  TestA
    s_test.go:7: starting
    s_test.go:9: want 2
    s_test.go:4: closing
--- PASS: TestB (0.00s)
--- FAIL: TestA (0.00s)
FAIL`,
      message: "want 2",
      at: "s_test.go:9",
      testName: "TestA",
      language: "go",
    },
  ]);
});
