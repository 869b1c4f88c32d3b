import { describe, test } from "vitest";
import { check, type Row } from "./formats/rows.ts";

describe("the fallback", () => {
  test.each<Row>([
    { name: "nothing", text: " \n", headlines: ["(no message)"] },
    { name: "prose", text: "The cart empties after login", headlines: ["The cart empties after login"] },
    { name: "a bare message", text: "KeyError: 'id'", headlines: ["KeyError: 'id'"] },
    { name: "a host and port", text: "cannot reach db.acme.com:5432", headlines: ["cannot reach db.acme.com:5432"] },
    {
      name: "an unknown compiler among chatter",
      text: "INFO 0 errors\n/home/a/My Shop/main.zig:4:9: error: unused local\nmake: *** [all] Error 1",
      headlines: ["unused local"],
      at: "/home/a/My Shop/main.zig:4",
    },
    {
      name: "a place above the message",
      text: "./app/(pro)/[id]/page.tsx:9:11\nType error: 'Page' is not a component.",
      headlines: ["Type error: 'Page' is not a component."],
      at: "app/(pro)/[id]/page.tsx:9",
      language: "typescript",
    },
  ])("$name", check);
});
