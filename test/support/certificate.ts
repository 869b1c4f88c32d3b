import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

/** A self-signed certificate for localhost. `path` is for NODE_EXTRA_CA_CERTS. */
export function localhostCertificate(folder: string) {
  const [keyPath, path] = [join(folder, "key.pem"), join(folder, "cert.pem")];
  const subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"];
  const args = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", keyPath, "-out", path, ...subject];
  execFileSync("openssl", args, { stdio: "pipe" });
  return { key: readFileSync(keyPath), cert: readFileSync(path), path };
}
