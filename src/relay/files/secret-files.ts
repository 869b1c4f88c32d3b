// Matched without case, because macOS and Windows open `.ENV` as `.env`.

/** Everything in these is secret. */
const SECRET_FOLDER = /^\.(?:git|hg|svn|ssh|gnupg|aws|azure|kube|gcloud|dejabug|terraform|secrets|envs?(?:[._-].*)?)$/i;

/** These hold secrets in some projects and source code in others, so only data files in them count as secret. */
const MIXED_FOLDER = /^(?:secrets?|credentials?)$/i;
const DATA = "json|ya?ml|toml|ini|xml|txt|csv|cfg|conf|properties|enc";
const DATA_FILE = new RegExp(String.raw`^\.?[^.]*$|\.(?:${DATA})$`, "i");

const SECRET_FILES: readonly RegExp[] = [
  /^\.env|\.env$|^\.dev\.vars|^\.flaskenv$/i,
  /\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|asc|ovpn|keytab|tfvars|tfvars\.json|tfstate)$/i,
  /^id_(?:rsa|dsa|ecdsa|ed25519)/i,
  /^[._](?:npmrc|yarnrc\.yml|pypirc|netrc|pgpass|my\.cnf|htpasswd|git-credentials|dockercfg|s3cfg|boto|vault-token)$/i,
  /^\.\w*_history$/i,
  // Data files only: `credentials.ts` and `secrets.py` are source code.
  new RegExp(String.raw`(?:^|[._-])(?:credentials?|secrets?)(?:\.(?:\w+\.)?(?:${DATA}))?$`, "i"),
  /^(?:client_secret|service[-_]?account).*\.json$|adminsdk.*\.json$|^kubeconfig|^auth\.json$/i,
];

/** Suffixes that editors, backups and environments add. `id.key.bak` is as secret as `id.key`. */
const COPY_SUFFIX =
  /(?:~|\.(?:bak|backup|old|orig|save|swp|tmp|copy|local|dev|development|staging|prod|production|\d+))$/i;
const MAX_COPY_SUFFIXES = 4;

/** Whether a root-relative path is one that the relay never opens, whatever git says of it. */
export function isSecretPath(path: string): boolean {
  const names = path.split("/");
  // A pattern that runs a second time is compiled again, which a short command would notice.
  const spellings = /[. ](?:\/|$)|:/.test(path) ? [names, names.map(asWindowsOpensIt)] : [names];
  return spellings.some(isSecret) || /(?:^|\/)\.docker\/config\.json$/i.test(path);
}

export function isSecretFolder(name: string): boolean {
  return SECRET_FOLDER.test(name);
}

function isSecret(names: string[]): boolean {
  const file = names.at(-1) ?? "";
  const inMixedFolder = names.slice(0, -1).some((name) => MIXED_FOLDER.test(name));
  const patterns = inMixedFolder ? [...SECRET_FILES, DATA_FILE] : SECRET_FILES;
  const files = [...new Set([file, stripCopySuffixes(file)])];
  return names.some(isSecretFolder) || patterns.some((pattern) => files.some((name) => pattern.test(name)));
}

/** One suffix at a time, since a pattern that repeated them takes milliseconds to compile. */
function stripCopySuffixes(file: string, left = MAX_COPY_SUFFIXES): string {
  const shorter = file.replace(COPY_SUFFIX, "");
  return shorter === file || left === 1 ? shorter : stripCopySuffixes(shorter, left - 1);
}

/** Windows drops trailing dots and spaces, and reads `name:stream` as the file `name`. */
function asWindowsOpensIt(name: string): string {
  return name.replace(/:.*/s, "").replace(/(?<![. ])[. ]+$/, "");
}
