import type { Value, Variable } from "./value.ts";

/** The variables that differ from before. Of a record, only the members that do. */
export function changesIn(now: Variable[], before: Variable[]): Variable[] {
  const earlier = new Map(before.map(({ name, value }) => [name, value]));
  return now.flatMap(({ name, value }) => {
    const was = earlier.get(name);
    return JSON.stringify(was) === JSON.stringify(value) ? [] : [{ name, value: narrowed(value, was) }];
  });
}

function narrowed(value: Value, was: Value | undefined): Value {
  if (value.kind !== "record" || !value.members || !was?.members) return value;
  const members = changesIn(value.members, was.members);
  return { ...value, members, omitted: (value.omitted ?? 0) + value.members.length - members.length };
}

/** Such as `order.state`. A list or a map counts as one, since its keys come and go. */
export function pathsOf(variables: Variable[]): string[] {
  return variables.flatMap(({ name, value: { kind, text, members } }) =>
    kind === "record" && members && !text.endsWith(")") ? pathsOf(members).map((path) => `${name}.${path}`) : [name],
  );
}
