/** The CLI as an npm package. scripts/build/worker.mjs supplies it. */
declare module "embedded:tarball" {
  /** In base64url. */
  export const encoded: string;
  export const sha256: string;
}
