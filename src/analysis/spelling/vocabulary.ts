/** Programmers' words and abbreviations that a small English dictionary lacks. Their plurals are understood. */
export const JARGON: ReadonlySet<string> = new Set(
  `abs acc ack acl acos addr admin aes agg algo alloc alt api app arg argc argv arn arr asc ascii asin asm ast async atan
  attr auth authn authz avg aws axios backend bcc bg bigint bitmap blob blog bool boolean buf btn calc callback callee cb
  cbc cc cdn ceil cert cfg cgi changelog checkbox checksum chmod chown cid cidr cjs cli cls cmd cmp cnt codec col cond
  conf config conn const coord cors cos cosh cpp cpu crc cron crypto csr csrf css csv ctl ctor ctr ctrl ctx cur curr cwd
  db dbg dd debounce dec decl decrypt dedent def del dep deque dequeue desc dest dev dict diff dir dist div dll dns doc
  dom dsa dsn dst dto dtype dup dx dy ecdh ecdsa el elem elif emoji enc encrypt endian enqueue enum env eof eol eq err
  errno errorf esc esm eval evt exe exec exp expr ext fatalf fd fg fifo filename fmt fn fprintf fs ftp func gcd gcm ge gen
  geo getter gid gif git glob gpu grpc gt gte gui guid gz gzip hd hdr hex hh hmac hostname href hsl hsv htm html http
  https iat ico id idle idx iframe img impl inc inf info init inline ino inode int io ip ipc iso iter iterable iterator
  jpeg jpg js json jsonb jsonc jsonl jsx jwe jwk jws jwt kb kwarg lang lat lcm le len lexer lhs lib lifo lng loc
  localhost logf login logout lon lookup lru lsb lt lte mb md mem meta metadata mgr mid middleware millis min mjs mkdir
  mm mod mon msb msg mul multi mut mutex mysql namespace nan nav ne neg neq nil noop npm npx ns nullable num oauth obj oct
  offline oid ok online op opt org os param pct pdf pem perf pgp php pid pk pkg plugin png pnpm pos pow ppid pre prev
  printf println priv proc prod prog proto ptr pub pwd px py qty rb rc readonly recv rect ref regex regexp rel rem repo
  repr req res resp ret rgb rgba rhs rmdir rng rpc rsa rss rst rx sasl sass scanf scss sdk sec sep seq setter sftp sha
  sid sig signin signout signup sinh sku sms smtp sns sprintf sql sqlite sqrt sqs src srv ssh ssl sso stat std stderr
  stdin stdio stdout stmt str struct sub svc svg sym symlink sync sys tanh tbl tbody tcp td temp textarea tfoot th thead
  tid timeout timestamp timezone tls tmp todo toml tooltip tpl tr ts tsv tsx ttl tty tuple tx txn txt tz udp ui uid uint
  ulid uri url username usr utc utf util uuid val validator var vec ver viewport vm vpc webhook webp workflow workspace
  ws wss xhr xls xlsx xml xor xss yaml yml`.split(/\s+/),
);

/** Programmers coin words freely with these, as in `unwatch` and `resizable`, so no list has them all. */
const PREFIXES = "a anti auto co de dis en ex in inter mis multi non out over post pre re sub super un under up".split(
  " ",
);
const SUFFIXES = "able ed ee er ify ing ion ize less or".split(" ");
const SHORTEST_STEM = 3;

/** The words of a name, in lower case: `parseHTTPBody2` has parse, http, body and 2. */
export function splitWords(name: string): string[] {
  const words = name.match(/\p{Lu}{2,}s?(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+|\p{Lu}|\d+/gu) ?? [];
  return words.map((word) => word.toLowerCase());
}

/** What follows each prefix that a word starts with. */
export function stripPrefixes(word: string): string[] {
  return PREFIXES.filter((prefix) => word.startsWith(prefix))
    .map((prefix) => word.slice(prefix.length))
    .filter((rest) => rest.length >= SHORTEST_STEM);
}

export interface English {
  common: ReadonlySet<string>;
  uncommon: ReadonlySet<string>;
}

/** The words that somebody may have meant to write. */
export class Vocabulary {
  readonly #lists: ReadonlySet<string>[];
  readonly #uncommon: ReadonlySet<string>;

  constructor(english: English, projectWords: ReadonlySet<string>) {
    this.#lists = [english.common, JARGON, projectWords];
    this.#uncommon = english.uncommon;
  }

  has(word: string): boolean {
    return this.isCommon(word) || this.#uncommon.has(word);
  }

  isCommon(word: string): boolean {
    return this.#lists.some((list) => list.has(word)) || (word.endsWith("s") && JARGON.has(word.slice(0, -1)));
  }

  /** The known words that this one adds a prefix or a suffix to. */
  findStems(word: string): string[] {
    const singular = word.replace(/(?<!s)s$/, "");
    return [
      ...stripPrefixes(word),
      ...SUFFIXES.filter((suffix) => singular.endsWith(suffix))
        .map((suffix) => singular.slice(0, -suffix.length))
        .flatMap((stem) => [stem, `${stem}e`]),
    ].filter((stem) => stem.length >= SHORTEST_STEM && this.has(stem));
  }

  /** Two known words run together, neither shorter than `shortest`. */
  isCompound(word: string, shortest = SHORTEST_STEM): boolean {
    return [...word].some((_, at) =>
      [word.slice(0, at), word.slice(at)].every((part) => part.length >= shortest && this.has(part)),
    );
  }

  /** Made of known words, whether or not it is one itself. */
  isCoined(word: string): boolean {
    return this.findStems(word).length > 0 || this.isCompound(word);
  }
}
