import { type Frame, type FrameText, isOwn, toFrame } from "../../thrown.ts";

const SYSTEM_FILES: readonly RegExp[] = [
  /\/include\/c\+\+\/|\.sdk\/|\.xctoolchain\/|\/(?:mingw\w*|msys\d*|sysroot|Windows Kits)\//,
  /(?:^|\/)(?:_deps|vcpkg_installed|\.conan2?|third_party|(?:\.build|SourcePackages)\/checkouts|Pods)\//,
  /(?:^|\/)(?:libsanitizer|compiler-rt|libstdc\+\+-v3|sysdeps|csu|nptl|libio|stdio-common|glibc-[^/]+)\/|^vg_replace_/,
  /^(?:\.\/)?(?:(?:stdlib|assert|malloc|string|debug)\/)?(?:abort|assert|malloc|raise|pthread_kill)\.c$/,
];
/** Names that the standards reserve, and the functions of libc in which a bad pointer usually faults. */
const SYSTEM_FUNCTION =
  /^(?:_[_A-Z]|_(?:start|dl_|int_)|std::|(?:v?[fs]?n?printf|f?puts|str(?:len|n?cpy|n?cmp|dup|cat)|mem(?:cpy|set|move|cmp)|start_thread|clone3?)$)/;
const TEMPLATE_ARGUMENTS = /<[^<>]*>/g;
const MAX_TEMPLATE_DEPTH = 6;

export function toNativeFrame({ name: signature, ...place }: FrameText): Frame {
  const name = signature && simplifyFunctionName(signature);
  const file = place.file?.replaceAll("\\", "/") ?? "";
  const isSystem = SYSTEM_FILES.some((pattern) => pattern.test(file)) || SYSTEM_FUNCTION.test(name ?? "");
  return toFrame({ ...place, name }, isSystem);
}

/** An assertion's place, named after its test, since C++ test files go by no one convention. */
export function toAssertionFrame(place: FrameText, testName: string | undefined): Frame {
  return { ...toNativeFrame(place), function: testName?.replace(/[. >]+/g, "_") };
}

/** Without its return type, template arguments and parameters, or an optimiser's suffix such as `.part.0`. */
function simplifyFunctionName(signature: string): string | undefined {
  let bare = signature.replaceAll("(anonymous namespace)::", "");
  for (let depth = 0; depth < MAX_TEMPLATE_DEPTH; depth++) bare = bare.replace(TEMPLATE_ARGUMENTS, "");
  return bare
    .split(/[(.[@]/, 1)[0]
    ?.trim()
    .split(" ")
    .at(-1);
}

/** Either stack of a data race may be printed first, so one is chosen by name, to keep the signature stable. */
export function pickRaceStack(stacks: readonly Frame[][]): Frame[] {
  const joinNames = (frames: readonly Frame[]): string =>
    frames.flatMap((frame) => (isOwn(frame) ? `${frame.function}` : [])).join();
  const [first = [], second = []] = stacks;
  const [a, b] = [joinNames(first), joinNames(second)];
  return b !== "" && (a === "" || b < a) ? second : first;
}
