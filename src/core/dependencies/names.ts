const NPM_NAME = /^(?:@[\w-][\w.-]*\/)?[a-z0-9][\w.-]*(?=\/|$)/i;

/** Python modules that are installed under another name. Guessing one invites a look-alike package. */
const DISTRIBUTIONS: Record<string, string> = {
  attr: "attrs",
  bs4: "beautifulsoup4",
  Crypto: "pycryptodome",
  cv2: "opencv-python",
  dateutil: "python-dateutil",
  docx: "python-docx",
  dotenv: "python-dotenv",
  fitz: "PyMuPDF",
  git: "GitPython",
  jose: "python-jose",
  jwt: "PyJWT",
  magic: "python-magic",
  multipart: "python-multipart",
  MySQLdb: "mysqlclient",
  OpenSSL: "pyOpenSSL",
  PIL: "Pillow",
  pkg_resources: "setuptools",
  pptx: "python-pptx",
  rest_framework: "djangorestframework",
  serial: "pyserial",
  skimage: "scikit-image",
  sklearn: "scikit-learn",
  slugify: "python-slugify",
  yaml: "PyYAML",
  zmq: "pyzmq",
};

/** The npm package that a bare specifier is in. Undefined for a path, a URL or an alias. */
export function parsePackageName(specifier: string): string | undefined {
  return NPM_NAME.exec(specifier)?.[0];
}

export function findDistribution(module: string): string {
  return Object.entries(DISTRIBUTIONS).find(([name]) => name === module)?.[1] ?? module;
}

/** PEP 503: case and the kind of separator do not count. */
export function normalizeDistribution(name: string): string {
  return name.toLowerCase().replace(/[-_.]+/g, "-");
}

/** Whether installing that distribution is likely to give this module. */
export function provides(distribution: string, module: string): boolean {
  const bare = normalizeDistribution(distribution).replace(/-(?:binary|headless)$/, "");
  const wanted = normalizeDistribution(findDistribution(module));
  return [wanted, `python-${wanted}`, `py${wanted}`, `${wanted}-python`].includes(bare);
}
