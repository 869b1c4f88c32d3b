/** What `dejabug serve` is serving. A browser may open these origins, since the user started them. */
export interface Served {
  /** The proxy's, and the dev server's own. None until that listens. */
  origins(): string[];
  /** The page to open when a call names none: the dev server's first, through the proxy. */
  url(): string | undefined;
}
