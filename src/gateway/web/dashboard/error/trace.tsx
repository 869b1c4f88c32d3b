import type { FC } from "hono/jsx";
import { baseName } from "../../../../core/errors/paths/plain-path.ts";
import { type Frame, type RecognisedError, recognise, type Thrown } from "../../../../core/errors/recognise.ts";
import { isOwn } from "../../../../core/errors/thrown.ts";
import { printable, shorten } from "../../../../core/text/printable.ts";
import { Badge, Verbatim } from "../components.tsx";
import { formatCount } from "../format.ts";
import { groupAdjacent } from "./runs.ts";

const SHORT = { lines: 60, chars: 6_000 };
const END = { lines: 15, chars: 2_000 };

interface ParsedTrace {
  /** Printable, redacted and bounded. */
  text: string;
  error: RecognisedError;
}

/** A text can hold several failures. `signature` picks one, and otherwise it is the primary one. */
export function parseTrace(text: string, signature?: string): ParsedTrace {
  const { errors, redacted } = recognise(text);
  return { text: redacted.trimEnd(), error: errors.find((error) => error.signature === signature) ?? errors[0] };
}

export const Trace: FC<{ text: string }> = ({ text }) => <TraceView {...parseTrace(text)} />;

/** One layout for every language: the error and then its causes, each with its innermost frame first. */
export const TraceView: FC<ParsedTrace> = ({ text, error }) => {
  const chain = [error, ...error.causes];
  const frames = chain.flatMap((thrown) => thrown.frames);
  if (frames.length === 0) return <LongText text={text} />;
  return (
    <div class="trace">
      {chain.map((thrown, depth) => (
        <ThrownError thrown={thrown} isCause={depth > 0} foldsLibraries={frames.some(isOwn)} />
      ))}
      {/* With one frame it is a compiler's or a test's report, whose excerpt is the point. */}
      <details class="as-printed" open={frames.length === 1}>
        <summary>As it was printed</summary>
        <LongText text={text} />
      </details>
    </div>
  );
};

type ThrownErrorProps = { thrown: Thrown; isCause: boolean; foldsLibraries: boolean };

const ThrownError: FC<ThrownErrorProps> = ({ thrown: { type, message, frames }, isCause, foldsLibraries }) => (
  <div class="thrown">
    {(isCause || type) && (
      <p>
        {isCause && <span class="quiet">Caused by </span>}
        <strong>{printable(type ?? "")}</strong>
      </p>
    )}
    {message && <LongText text={message} />}
    {frames.length > 0 && (
      <ol class="frames">
        {groupAdjacent(frames, ({ origin }) => origin).map((run) =>
          foldsLibraries && !isOwn(run[0]) && run.length > 1 ? <Folded frames={run} /> : <Frames frames={run} />,
        )}
      </ol>
    )}
  </div>
);

const Folded: FC<{ frames: Frame[] }> = ({ frames }) => (
  <li>
    <details>
      <summary>Show {formatCount(frames.length, "library frame")}</summary>
      <ol>
        <Frames frames={frames} />
      </ol>
    </details>
  </li>
);

/** A recursion's frame stands once. */
const Frames: FC<{ frames: Frame[] }> = ({ frames }) => (
  <>
    {groupAdjacent(frames, (frame) => JSON.stringify(frame)).map(([frame, ...repeats]) => (
      <li class={isOwn(frame) ? "frame own" : "frame"}>
        <span class="unseen">{isOwn(frame) ? "Your code: " : "Library: "}</span>
        <Place frame={frame} /> {repeats.length > 0 && <Badge>repeated</Badge>}
        {frame.statement && <code class="statement">{printable(frame.statement)}</code>}
      </li>
    ))}
  </>
);

const Place: FC<{ frame: Frame }> = ({ frame: { file, line, column, function: name } }) => {
  const base = baseName(file);
  return (
    <code>
      {printable(file.slice(0, file.length - base.length))}
      <b>{printable([base, line, line && column].filter(Boolean).join(":"))}</b>
      {name && base && " in "}
      {name && <b>{printable(name)}</b>}
    </code>
  );
};

/** A long text shows its two ends, where tools put what went wrong, with the middle folded. */
const LongText: FC<{ text: string }> = ({ text }) => {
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
