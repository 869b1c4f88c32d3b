const TEST_FOLDER = /(?:^|\/)(?:__tests__|tests?|specs?|e2e)\//;
/** What tests use and are not. Such a file can be a program that does anything. */
const SUPPORT = /(?:^|\/)_*(?:fixtures?|testdata|support|helpers?|mocks?|scripts?|bin)_*\//;
const JAVASCRIPT_FILE = /\.(?:[cm]?[jt]s|[jt]sx)$/;
const JAVASCRIPT_TEST = /(?:^|[/.])test\.\w+$|\.spec\.\w+$/;

/** Whether a relative path is a folder of tests, or is in one. */
export function isTestFolder(path: string): boolean {
  return TEST_FOLDER.test(`${path}/`) && !isTestSupport(`${path}/`);
}

/** Only below a folder of tests: `scripts/release.test.js` is a test. */
function isTestSupport(path: string): boolean {
  const start = path.search(TEST_FOLDER);
  return start >= 0 && SUPPORT.test(path.slice(start));
}

/** Stricter than `isTestFile`, which takes `scripts/deploy-test.js` for a test, since this decides what may be run. */
export function isJavaScriptTest(path: string): boolean {
  return JAVASCRIPT_FILE.test(path) && (JAVASCRIPT_TEST.test(path) || (TEST_FOLDER.test(path) && !isTestSupport(path)));
}

export function isPythonTest(path: string): boolean {
  return /(?:^|\/)(?:test_[^/]*|[^/]*_test|tests?)\.py$/.test(path);
}
