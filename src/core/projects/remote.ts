const URL_FORM = /^(?:https?|git|ssh|git\+ssh|ssh\+git):\/\/(?:[^/]*@)?(\[[^\]/]+\]|[^/:@]+)(?::\d*)?\/([^?#]+)/i;
// git's own rule: a colon before any slash. One letter before it is a Windows drive.
const SCP_FORM = /^(?:[^/]*@)?([^/\\:@\s]{2,}):(?!\/\/)(.+)$/;
const REMOTE_HELPER = /^[\w+.-]+::/;

/** Hosts whose ssh and https addresses for one repository differ by more than the scheme. */
const RESPELLINGS: readonly (readonly [RegExp, string])[] = [
  [/^(?:ssh|altssh|www)\.(github\.com|gitlab\.com|bitbucket\.org)\//, "$1/"],
  [/^(?:ssh\.dev\.azure\.com|vs-ssh\.visualstudio\.com)\/v3\//, "dev.azure.com/"],
  [/^([^./]+)\.visualstudio\.com\/(?:defaultcollection\/)?/, "dev.azure.com/$1/"],
  [/\/_git\//, "/"],
  [/^([^/]+)\/scm\/(?=[^/]+\/[^/]+$)/, "$1/"],
];

/**
 * A git remote as `host/owner/name`, without scheme, credentials, port or case.
 * A remote that is a local path names nothing beyond its machine, and gives undefined.
 */
export function normaliseRemote(url: string): string | undefined {
  const address = url.trim().replace(REMOTE_HELPER, "");
  const [, host, path] = URL_FORM.exec(address) ?? SCP_FORM.exec(address) ?? [];
  const segments = path?.split("/").filter(Boolean) ?? [];
  if (!host || segments.length === 0 || /:.*@/.test(path ?? "")) return undefined;
  const joined = [host, ...segments].join("/");
  const plain = joined.toLowerCase().replace(/\/?\.git$/, "");
  return RESPELLINGS.reduce((remote, [from, to]) => remote.replace(from, to), plain);
}
