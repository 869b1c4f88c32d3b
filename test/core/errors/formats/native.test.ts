import { describe } from "vitest";
import { reads, signsAlike } from "./first-error.ts";

describe("C, C++ and their build tools", () => {
  reads([
    {
      name: "an error in a system header",
      text: `In file included from /usr/include/c++/12/algorithm:60,
                 from src/a.cpp:1:
src/a.cpp:4:9:   required from here
/usr/include/c++/12/bits/stl_algobase.h:259:15: error: no match`,
      message: "no match",
      at: "src/a.cpp:4",
      language: "cpp",
    },
    {
      name: "a tool that only borrows the style",
      text: "api/cart.proto:7: error: unknown type",
      message: "unknown type",
      at: "api/cart.proto:7",
    },
    {
      name: "the driver",
      text: "gcc: error: unrecognized command-line option '-fx'",
      message: "unrecognized command-line option '-fx'",
    },
    {
      name: "Apple's linker",
      text: `Undefined symbols for architecture arm64:
  "_open_db", referenced from:
      _main in a.o
ld: symbol(s) not found for architecture arm64`,
      message: "undefined symbol: open_db",
    },
    {
      name: "an assertion",
      text: "Assertion failed: (n > 1), function main, file a.c, line 3.",
      type: "Assertion failed",
      message: "n > 1",
      at: "a.c:3",
      language: "c",
    },
    {
      name: "heap corruption",
      text: `free(): invalid pointer
Aborted (core dumped)`,
      message: "free(): invalid pointer",
      language: "c",
    },
    {
      name: "terminate",
      text: "libc++abi: terminating due to uncaught exception of type std::out_of_range: vector",
      type: "std::out_of_range",
      message: "vector",
      language: "cpp",
    },
    {
      name: "a sanitizer",
      text: `WARNING: ThreadSanitizer: data race (pid=7)
  Write of size 4 at 0x01 by thread T1:
    #0 add(int) src/a.cc:4 (app+0x12)

SUMMARY: ThreadSanitizer: data race`,
      type: "ThreadSanitizer",
      message: "data race",
      at: "src/a.cc:4",
      language: "cpp",
    },
    {
      name: "undefined behaviour",
      text: "a.c:3:9: runtime error: division by zero",
      message: "division by zero",
      at: "a.c:3",
      language: "c",
    },
    {
      name: "valgrind",
      text: `==7== Invalid free()
==7==    at 0x48: free (vg_replace_malloc.c:872)
==7==    by 0x10: drop (a.c:4)`,
      message: "Invalid free()",
      at: "a.c:4",
      language: "c",
    },
    {
      name: "gdb",
      text: `Program received signal SIGFPE, Arithmetic exception.
0x0000555555555137 in mean (n=0) at a.c:2
2\t  return 1 / n;`,
      type: "SIGFPE",
      message: "Arithmetic exception",
      at: "a.c:2",
      language: "c",
    },
    {
      name: "lldb",
      text: `* thread #1, stop reason = EXC_BAD_ACCESS (code=1, address=0x0)
    frame #0: 0x01 app\`peek(p=0x00) at a.c:2:10`,
      type: "EXC_BAD_ACCESS",
      message: "stopped the program",
      at: "a.c:2",
      language: "c",
    },
    {
      name: "GoogleTest",
      text: `[ RUN      ] Shelf.Counts
a_test.cc:3: Failure
Value of: ok
[  FAILED  ] Shelf.Counts (0 ms)`,
      message: "Value of: ok",
      at: "a_test.cc:3",
      testName: "Shelf.Counts",
      language: "cpp",
    },
    {
      name: "doctest",
      text: `TEST CASE:  counts

t.cpp:3: ERROR: CHECK( ok ) is NOT correct!`,
      message: "CHECK( ok ) is NOT correct!",
      at: "t.cpp:3",
      testName: "counts",
      language: "cpp",
    },
    {
      name: "ctest",
      text: `The following tests FAILED:
\t  1 - unit (SEGFAULT)`,
      type: "SEGFAULT",
      message: "'unit'",
      testName: "unit",
    },
    {
      name: "CMake",
      text: `CMake Error at /usr/share/cmake-3.25/Modules/FindZ.cmake:230 (message):
  Could NOT
  find Z
Call Stack (most recent call first):
  CMakeLists.txt:4 (find_package)`,
      message: "Could NOT find Z",
      at: "CMakeLists.txt:4",
    },
    {
      name: "make",
      text: "make: *** No rule to make target 'db.o'.  Stop.",
      message: "No rule to make target 'db.o'.",
    },
    {
      name: "a makefile",
      text: "Makefile:2: *** missing separator.  Stop.",
      message: "missing separator",
      at: "Makefile:2",
    },
    {
      name: "ninja",
      text: "ninja: error: build.ninja:3: unknown build rule 'cc'",
      message: "unknown build rule 'cc'",
      at: "build.ninja:3",
    },
  ]);

  signsAlike([
    [
      "gcc and clang",
      "a.c:1:10: fatal error: z.h: No such file or directory",
      "/app/a.c:2:10: fatal error: 'z.h' file not found",
    ],
    [
      "GNU ld and lld",
      "/usr/bin/ld: cannot find -lz: No such file or directory",
      "ld.lld: error: unable to find library -lz",
    ],
  ]);
});
