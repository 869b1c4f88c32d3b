// Names that people use and forget to import, under where each comes from.

const FROM: Record<"python" | "node" | "java" | "go", Record<string, string>> = {
  python: {
    abc: "ABC abstractmethod",
    collections: "Counter OrderedDict defaultdict deque namedtuple",
    contextlib: "contextmanager suppress",
    copy: "deepcopy",
    dataclasses: "asdict dataclass field",
    datetime: "date timedelta timezone",
    decimal: "Decimal ROUND_HALF_UP",
    enum: "Enum IntEnum",
    fractions: "Fraction",
    functools: "cached_property lru_cache partial reduce wraps",
    io: "BytesIO StringIO",
    itertools: "accumulate combinations groupby islice permutations zip_longest",
    math: "ceil floor sqrt",
    operator: "attrgetter itemgetter",
    pathlib: "Path",
    time: "sleep",
    typing:
      "Any Callable Dict Iterable Iterator List Literal NamedTuple Optional Protocol Tuple TypedDict TypeVar Union",
    "urllib.parse": "urlencode urljoin urlparse",
    uuid: "UUID uuid4",
  },
  node: {
    "node:child_process": "execFile execFileSync execSync spawn spawnSync",
    "node:crypto": "createHash createHmac randomBytes randomUUID",
    "node:events": "EventEmitter",
    "node:fs":
      "createReadStream createWriteStream existsSync mkdirSync readdirSync readFileSync statSync writeFileSync",
    "node:path": "basename dirname extname",
    "node:url": "fileURLToPath pathToFileURL",
    "node:util": "parseArgs promisify",
  },
  java: {
    "java.io": "BufferedReader File IOException InputStreamReader",
    "java.math": "BigDecimal BigInteger RoundingMode",
    "java.nio.file": "Files Path Paths",
    "java.time": "Duration Instant LocalDate LocalDateTime",
    "java.util":
      "ArrayDeque ArrayList Arrays Collections Comparator HashMap HashSet LinkedHashMap List Map Objects Optional Scanner Set TreeMap UUID",
    "java.util.stream": "Collectors IntStream Stream",
  },
  go: {
    "": "bufio bytes context errors fmt io log maps math os regexp slices sort strconv strings sync time unicode",
    encoding: "base64 csv hex json",
    net: "http",
    path: "filepath",
  },
};

export function findStandardModule(language: keyof typeof FROM, name: string): string | undefined {
  return Object.entries(FROM[language]).find(([, names]) => names.split(" ").includes(name))?.[0];
}

const PYTHON_MEMBERS: Record<string, string> = {
  str: "capitalize casefold center count encode endswith find format index isalnum isalpha isdigit islower isspace isupper join ljust lower lstrip partition removeprefix removesuffix replace rfind rjust rsplit rstrip split splitlines startswith strip title upper zfill",
  list: "append clear copy count extend index insert pop remove reverse sort",
  dict: "clear copy fromkeys get items keys pop popitem setdefault update values",
  set: "add clear difference discard intersection issubset issuperset pop remove union update",
  ...Object.fromEntries(
    "NoneType bool bytes coroutine float function generator int method tuple".split(" ").map((type) => [type, ""]),
  ),
};

/** Undefined for a type that is not Python's own. */
export function listPythonMembers(type: string): string[] | undefined {
  return Object.hasOwn(PYTHON_MEMBERS, type) ? PYTHON_MEMBERS[type]?.split(" ") : undefined;
}

const GO_MEMBERS: Record<string, string> = {
  errors: "As Is Join New Unwrap",
  fmt: "Errorf Fprint Fprintf Fprintln Print Printf Println Scan Scanf Sprint Sprintf Sprintln Sscanf",
  os: "Args Create Exit Getenv LookupEnv Mkdir MkdirAll Open ReadDir ReadFile Remove Stat Stderr Stdin Stdout WriteFile",
  strconv: "Atoi FormatBool FormatFloat FormatInt Itoa ParseBool ParseFloat ParseInt Quote",
  strings:
    "Builder Contains Count Cut EqualFold Fields HasPrefix HasSuffix Index Join NewReader Repeat Replace ReplaceAll Split SplitN ToLower ToUpper Trim TrimLeft TrimPrefix TrimRight TrimSpace TrimSuffix",
};

export function listGoMembers(name: string): string[] {
  return Object.entries(GO_MEMBERS).flatMap(([each, members]) => (each === name ? members.split(" ") : []));
}

export function listJavascriptMembers(): string[] {
  const types = [Array, Date, Map, Number, Object, Promise, RegExp, Set, String];
  const owners = [...types, ...types.map(({ prototype }) => prototype), JSON, Math, console];
  return owners.flatMap((owner) => Object.getOwnPropertyNames(owner));
}
