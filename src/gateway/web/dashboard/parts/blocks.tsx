import type { Child, FC, PropsWithChildren } from "hono/jsx";

/** Rows and tables run to its edges, and all else is padded. */
export const Card: FC<PropsWithChildren<{ title?: string; aside?: Child; id?: string }>> = ({
  title,
  aside,
  id,
  children,
}) => (
  <section class="card" id={id}>
    {title && (
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
    )}
    {children}
  </section>
);

export const Empty: FC<PropsWithChildren<{ title: string }>> = ({ title, children }) => (
  <div class="empty">
    <strong>{title}</strong>
    {children && <p>{children}</p>}
  </div>
);

/** One line of a `<ul class="rows">`: what it is, quiet details below, and its figures or buttons at the end. */
export const Row: FC<PropsWithChildren<{ details?: Child[]; end?: Child }>> = ({ details, end, children }) => (
  <li>
    <div>
      <div class="subject">{children}</div>
      {details && <Details items={details} />}
    </div>
    {end && <div class="end">{end}</div>}
  </li>
);

export const Details: FC<{ items: Child[] }> = ({ items }) => (
  <p class="details">{items.flatMap((item) => (item ? <span>{item}</span> : []))}</p>
);

/** Names and their values. One with no value is left out. */
export const Facts: FC<{ facts: Record<string, Child> }> = ({ facts }) => (
  <dl class="facts">
    {Object.entries(facts).flatMap(([name, value]) =>
      value ? (
        <div>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ) : (
        []
      ),
    )}
  </dl>
);

export const Tabs: FC<{ label: string; links: Record<string, string>; current: string }> = ({
  label,
  links,
  current,
}) => (
  <nav class="pills" aria-label={label}>
    {Object.entries(links).map(([name, href]) => (
      <a href={href} aria-current={name === current ? "page" : undefined}>
        {name}
      </a>
    ))}
  </nav>
);

export const Pager: FC<{ first?: string | undefined; next?: string | undefined }> = ({ first, next }) =>
  first || next ? (
    <nav class="pager" aria-label="Pages">
      {first && (
        <a class="button" href={first}>
          First page
        </a>
      )}
      {next && (
        <a class="button" href={next} rel="next">
          Next page
        </a>
      )}
    </nav>
  ) : null;
