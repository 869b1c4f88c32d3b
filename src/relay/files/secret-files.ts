// Matched without case, because macOS and Windows open `.ENV` as `.env`.

const SECRET_FOLDERS = /^\.(?:git|hg|svn|ssh|gnupg|aws|azure|kube|gcloud|dejabug|terraform|env|envs|secrets)$/i;

const SECRET_FILES: readonly RegExp[] = [
  /^\.env|\.env$|^\.dev\.vars|^\.flaskenv$/i,
  /\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|asc|ovpn|keytab|tfvars|tfvars\.json|tfstate)(?:\.(?:bak|backup|old|orig))?$/i,
  /^id_(?:rsa|dsa|ecdsa|ed25519)/i,
  /^[._](?:npmrc|yarnrc\.yml|pypirc|netrc|pgpass|my\.cnf|htpasswd|git-credentials|dockercfg|s3cfg|boto|vault-token|\w*_history)$/i,
  // Data files only: `credentials.ts` and `secrets.py` are source code.
  /(?:^|[._-])(?:credentials?|secrets?)(?:\.(?:\w+\.)?(?:json|ya?ml|toml|ini|xml|txt|csv|cfg|conf|properties|enc))?$/i,
  /^(?:client_secret|service[-_]?account).*\.json$|adminsdk.*\.json$|^kubeconfig|^auth\.json$/i,
];

/** Whether a root-relative path is one that the relay never opens, whatever git says of it. */
export function isSecretPath(path: string): boolean {
  // Windows drops trailing dots and spaces, and reads `name:stream` as the file `name`.
  const names = path.split("/").map((name) => name.replace(/:.*/s, "").replace(/(?<![. ])[. ]+$/, ""));
  const file = names.at(-1) ?? "";
  return (
    names.some((name) => SECRET_FOLDERS.test(name)) ||
    SECRET_FILES.some((pattern) => pattern.test(file)) ||
    /(?:^|\/)\.docker\/config\.json$/i.test(path)
  );
}
