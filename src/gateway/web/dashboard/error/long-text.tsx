import type { FC } from "hono/jsx";
import { shorten } from "../../../../core/text/printable.ts";
import { formatCount, Verbatim } from "../parts/text.tsx";

const SHORT = { lines: 60, chars: 6_000 };
const END = { lines: 15, chars: 2_000 };

/** A long text shows its two ends, where tools put what went wrong, with the middle folded. */
export const LongText: FC<{ text: string }> = ({ text }) => {
  const lines = text.split("\n");
  if (lines.length <= SHORT.lines && text.length <= SHORT.chars) return <Verbatim text={text} />;
  const head = takeLinesThatFit(lines);
  const tail = takeLinesThatFit(lines.slice(head.length).reverse()).reverse();
  const middle = lines.slice(head.length, lines.length - tail.length);
  return (
    <div class="long-text">
      <Verbatim text={head.length > 0 ? head.join("\n") : shorten(text, END.chars)} />
      <details>
        <summary>{head.length > 0 ? `Show ${formatCount(middle.length, "more line")}` : "Show it whole"}</summary>
        <Verbatim text={middle.join("\n")} />
      </details>
      {tail.length > 0 && <Verbatim text={tail.join("\n")} />}
    </div>
  );
};

function takeLinesThatFit(lines: string[]): string[] {
  let room = END.chars;
  return lines.slice(0, END.lines).filter((line) => {
    room -= line.length;
    return room >= 0;
  });
}
