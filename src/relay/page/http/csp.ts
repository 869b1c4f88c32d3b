const SCRIPT_DIRECTIVES = ["script-src-elem", "script-src", "default-src"];
const CONNECT_DIRECTIVES = ["connect-src", "default-src"];

/**
 * Widens a Content-Security-Policy just enough for reports and, given its nonce, for the script. `source` matches only
 * Dejabug's own paths, so what the policy forbids the page stays forbidden.
 */
export function widenPolicy(policies: string, source: string, nonce?: string): string {
  return policies.replace(/[^,]+/g, (policy) => {
    const reporting = allow(policy, CONNECT_DIRECTIVES, (sources) => (allowsSelf(sources) ? undefined : source));
    if (nonce === undefined) return reporting;
    return allow(reporting, SCRIPT_DIRECTIVES, (sources) => {
      // Only this needs the nonce. Elsewhere, one would switch off 'unsafe-inline'.
      if (/'strict-dynamic'/i.test(sources)) return `'nonce-${nonce}'`;
      return allowsSelf(sources) || sources.includes(source) ? undefined : source;
    });
  });
}

function allowsSelf(sources: string): boolean {
  return /\s(?:'self'|\*)(?:\s|$)/i.test(sources);
}

/** Adds to the first of these directives that the policy has, which is the one that a browser applies. */
function allow(policy: string, names: string[], needed: (directive: string) => string | undefined): string {
  const directives = policy.split(";");
  const spelt = directives.map((directive) => directive.trim().split(/\s/, 1)[0]?.toLowerCase());
  const at = names.map((name) => spelt.indexOf(name)).find((index) => index >= 0) ?? -1;
  const directive = directives[at];
  const addition = directive && needed(directive);
  return addition
    ? directives.with(at, `${directive.replace(/\s'none'/i, "").trimEnd()} ${addition}`).join(";")
    : policy;
}
