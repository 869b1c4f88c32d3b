import { describe } from "vitest";
import { reads, signsAlike } from "./first-error.ts";

describe("Swift", () => {
  reads([
    {
      name: "a fatal error in the library",
      text: `Swift/ContiguousArrayBuffer.swift:600: Fatal error: Index out of range

*** Program crashed: Illegal instruction at 0x00007f01 ***

Thread 0 "depot" crashed:

0      0x00007f01 _assertionFailure(_:_:file:line:flags:) + 351 in libswiftCore.so
1 [ra] 0x00005501 Shelf.pick(_:) + 40 in depot at /app/Sources/Depot/Shelf.swift:8:12`,
      type: "Fatal error",
      message: "Index out of range",
      at: "/app/Sources/Depot/Shelf.swift:8",
      language: "swift",
    },
    {
      name: "a trap",
      text: `*** Swift runtime failure: arithmetic overflow ***

Thread 0 crashed:

0 [inlined] [system] 0x01 Swift runtime failure: arithmetic overflow in depot at /<compiler-generated>
1 0x01 total(_:) + 9 in depot at /app/main.swift:3:5`,
      message: "arithmetic overflow",
      at: "/app/main.swift:3",
      language: "swift",
    },
    {
      name: "XCTest",
      text: "/app/Tests/ShelfTests.swift:9: error: -[DepotTests.ShelfTests testCount] : XCTAssertTrue failed",
      message: "XCTAssertTrue failed",
      at: "/app/Tests/ShelfTests.swift:9",
      testName: "ShelfTests.testCount",
      language: "swift",
    },
    {
      name: "Swift Testing",
      text: '✘ Test "counts boxes" recorded an issue with 1 argument n → 2 at ShelfTests.swift:9:5: Expectation failed: n == 1',
      message: "Expectation failed: n == 1",
      at: "ShelfTests.swift:9",
      testName: "counts boxes",
      language: "swift",
    },
    {
      name: "SwiftPM",
      text: "error: 'depot-2': product 'Log' required by target 'Depot' not found",
      message: "product 'Log' required by target 'Depot' not found",
      language: "swift",
    },
    {
      name: "the compiler",
      text: `error: emit-module command failed with exit code 1
/app/main.swift:2:7: error: cannot find 'shelf' in scope
error: fatalError`,
      message: "cannot find 'shelf' in scope",
      at: "/app/main.swift:2",
      language: "swift",
    },
  ]);

  signsAlike([
    [
      "old and new fatal errors",
      "Fatal error: no shelf: file /app/Sources/Depot/Shelf.swift, line 4",
      "Depot/Shelf.swift:9: Fatal error: no shelf",
    ],
    [
      "XCTest on macOS and Linux",
      "/a/STests.swift:9: error: -[D.STests testN] : XCTAssertTrue failed",
      "/b/STests.swift:7: error: STests.testN : XCTAssertTrue failed - ",
    ],
  ]);
});
