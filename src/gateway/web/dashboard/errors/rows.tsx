import type { Child, FC } from "hono/jsx";
import type { ProjectRef } from "../../../../core/projects/project.ts";
import { errorPath, pathTo } from "../../../http/paths.ts";
import { type ListedError, type Survey, TREND_DAYS } from "../../../services/search/errors.ts";
import type { Member } from "../member.tsx";
import { Row } from "../parts/blocks.tsx";
import { formatCount, formatNumber, oneLine, State, Time } from "../parts/text.tsx";

const BAR = { step: 6, width: 4, least: 4, most: 22 };
/** So that one sighting does not look like a flood. */
const LEAST_SCALE = 4;
const NAME_CHARS = 60;

export type ShownError = ListedError & { project: string };

export function formatProjectName({ name }: ProjectRef): string {
  return oneLine(name, NAME_CHARS);
}

/** Leaves out those of a project that is being deleted. */
export function withProjects(errors: ListedError[], projects: ProjectRef[]): ShownError[] {
  return errors.flatMap((error) => {
    const project = projects.find(({ id }) => id === error.projectId);
    return project ? { ...error, project: formatProjectName(project) } : [];
  });
}

export const Headline: FC<{ member: Member; error: ShownError }> = ({ member, error }) => (
  <a class="clamp" href={pathTo(member, errorPath(error.projectId, error.signature))}>
    {oneLine(error.headline) || "(no message)"}
  </a>
);

export function listDetails({ file, project, lastSeenAt }: ShownError): Child[] {
  return [file && oneLine(file), project, <Time at={lastSeenAt} />];
}

export const Incomplete: FC<{ survey: Survey }> = ({ survey: { isComplete } }) =>
  isComplete ? null : (
    <p class="notice" role="status">
      Older errors are still being added. Reload in a moment to see them all.
    </p>
  );

export const ErrorRows: FC<{ member: Member; errors: ShownError[] }> = ({ member, errors }) => (
  <ul class="rows error-rows">
    {errors.map((error) => (
      <Row details={listDetails(error)} end={<Figures error={error} />}>
        <Headline member={member} error={error} />
      </Row>
    ))}
  </ul>
);

const Figures: FC<{ error: ShownError }> = ({ error: { state, trend, seenCount } }) => (
  <>
    <State state={state} />
    <Trend days={trend} />
    <span class="times">
      {formatNumber(seenCount)} <small>{seenCount === 1 ? "time" : "times"}</small>
    </span>
  </>
);

const Trend: FC<{ days: number[] }> = ({ days }) => {
  const scale = Math.max(...days, LEAST_SCALE);
  const total = days.reduce((sum, count) => sum + count, 0);
  return (
    <svg class="trend" role="img" width={TREND_DAYS * BAR.step} height={BAR.most}>
      <title>{`Seen ${formatCount(total, "time")} in the last ${TREND_DAYS} days`}</title>
      {days.map((count, at) => {
        const height = count === 0 ? 1 : Math.max(BAR.least, Math.round((BAR.most * count) / scale));
        const look = count === 0 ? "none" : undefined;
        return <rect class={look} x={at * BAR.step} y={BAR.most - height} width={BAR.width} height={height} />;
      })}
    </svg>
  );
};
