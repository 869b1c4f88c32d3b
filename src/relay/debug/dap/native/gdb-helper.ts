import { CAPTURING } from "../values/scripted.ts";
import { FATAL_SIGNALS } from "./crash.ts";

/** Python for gdb, which adds requests of our own to its adapter. Their arguments are never parsed as commands. */
export const GDB_HELPER = `${CAPTURING}
import re, signal, sys
import gdb
from gdb.dap.server import request

AUTO_LOAD = "$debugdir:$datadir/auto-load:/usr/share/gdb/auto-load"
for setting in (
    "set auto-load safe-path " + AUTO_LOAD,
    "set auto-load scripts-directory " + AUTO_LOAD,
    "set debuginfod enabled off",
    "set may-call-functions off",
    "set unwindonsignal on",
    "set print elements %d" % LIMITS["chars"],
    "set max-value-size unlimited",
    "handle all nostop noprint pass",
    "handle ${Object.keys(FATAL_SIGNALS).join(" ")} stop print pass",
):
    try:
        gdb.execute(setting, to_string=True)
    except gdb.error:
        pass  # This gdb was built without it.

CHARACTER = re.compile(r"(?:const )?(?:volatile )?char$")
REFERENCES = (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF)
RECORDS = (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION)

def text_at(pointer, length=None):
    wanted = LIMITS["chars"] if length is None else min(length, LIMITS["chars"])
    address, read = int(pointer), b""
    # A page at a time, since the next one may not be mapped.
    while len(read) < wanted and (length is not None or b"\\0" not in read):
        at = address + len(read)
        read += bytes(gdb.selected_inferior().read_memory(at, min(wanted - len(read), 4096 - at % 4096)))
    text = (read if length is not None else read.split(b"\\0")[0]).decode("utf-8", "replace")
    return "string", text, None, length if length and length > wanted else None

def fields(value):
    for field in value.type.strip_typedefs().fields():
        if not hasattr(field, "bitpos") or field.artificial:
            continue
        if field.is_base_class or not field.name:
            if field.type.strip_typedefs().code in RECORDS:
                yield from fields(value[field])
        else:
            yield re.sub(r"^__(?=\\d+$)", "", field.name), value[field]

def pairs(children):
    for (_, key), (_, value) in zip(children, children):
        yield describe(key)[1][:200], value

def printed(printer, name):
    hint = printer.display_hint() if hasattr(printer, "display_hint") else None
    summary = printer.to_string() if hasattr(printer, "to_string") else None
    if type(summary).__name__ == "LazyString":
        return text_at(summary.address, summary.length if summary.length >= 0 else None)
    if not hasattr(printer, "children"):
        if isinstance(summary, gdb.Value):
            return describe(summary)
        return "string" if hint == "string" else "plain", str(summary), None, None
    size = re.search(r"(?:length |with |size=)(\\d+)", summary) if isinstance(summary, str) else None
    count, children = size and int(size.group(1)), iter(printer.children())
    if hint == "map":
        return "record", name, pairs(children), count
    if hint == "array" or count is not None:
        return "list", name, ((str(index), child) for index, (_, child) in enumerate(children)), count
    return "record", name, ((label.strip("[]"), child) for label, child in children), None

def short_name(kind):
    name = str(kind.unqualified())
    return name if name.startswith(("(", "[", "&[")) else re.sub(r"^(?:\\w+::)+(?=[A-Z])|__cxx11::", "", name.split("<")[0])

def describe(value):
    if not isinstance(value, gdb.Value):
        return "string" if isinstance(value, str) else "plain", str(value), None, None
    if value.type.strip_typedefs().code in REFERENCES:
        value = value.referenced_value()
    kind = value.type.strip_typedefs()
    # Asking this of an array would read all of it.
    if value.address is None and value.is_optimized_out:
        return "plain", "<optimized out>", None, None
    printer = gdb.default_visualizer(value)
    if printer:
        return printed(printer, short_name(value.type))
    if kind.code == gdb.TYPE_CODE_PTR:
        target = kind.target().strip_typedefs()
        if int(value) == 0:
            return "plain", "NULL", None, None
        if CHARACTER.match(str(target)):
            return text_at(value)
        if target.code in RECORDS or str(kind).startswith(("&", "*mut", "*const")):
            gdb.selected_inferior().read_memory(int(value), 1)
            return describe(value.dereference())
    if kind.code == gdb.TYPE_CODE_ARRAY:
        low, high = kind.range()
        if CHARACTER.match(str(kind.target().strip_typedefs())) and value.address is not None and high >= low:
            return "string", text_at(value.address, high - low + 1)[1].split("\\0")[0], None, None
        return "list", "", ((str(index), value[index]) for index in range(low, high + 1)), high - low + 1
    if kind.code in RECORDS:
        members = list(fields(value))
        # A Rust enum has one field, named for the variant that it holds.
        if len(members) == 1 and str(members[0][1].type).endswith("::" + members[0][0]):
            variant, members = members[0][0], list(fields(members[0][1]))
            return ("record", variant, iter(members), None) if members else ("plain", variant, None, None)
        return "record", short_name(value.type), iter(members), len(members)
    return "plain", value.format_string(), None, None

class Scope:
    def __init__(self, thread, level):
        next(each for each in gdb.selected_inferior().threads() if each.global_num == thread).switch()
        self.frame = gdb.newest_frame()
        for _ in range(level):
            self.frame = self.frame.older()
        self.frame.select()

    def variables(self, mentioned):
        blocks, block, line = [], self.frame.block(), self.frame.find_sal().line
        while not blocks or not blocks[0].function:
            blocks.insert(0, block)
            block = block.superblock
        symbols = {}
        for symbol in itertools.chain(*blocks):
            # Before its declaration has run, a C variable holds whatever was on the stack.
            is_set = symbol.line < line or (symbol.line == line and symbol not in list(blocks[0]))
            if symbol.name and (symbol.is_argument or (symbol.is_variable and is_set)):
                symbols[symbol.name] = symbol
        for name in mentioned:
            symbol = name not in symbols and gdb.lookup_symbol(name, blocks[0].static_block)[0]
            if symbol and symbol.is_variable and symbol.symtab.objfile == self.frame.find_sal().symtab.objfile:
                symbols[name] = symbol
        return ((name, each.value(self.frame)) for name, each in symbols.items() if not name.startswith("__"))

    def evaluate(self, expression):
        enabled = [each for each in gdb.breakpoints() if each.enabled] if re.search(r"[(\\[=]", expression) else []
        try:
            for each in enabled:
                each.enabled = False
            with gdb.with_parameter("may-call-functions", True):
                value = gdb.parse_and_eval(expression)
            if value.type.sizeof < 65536:
                value.fetch_lazy()
            return value
        finally:
            for each in enabled:
                each.enabled = True

    def explain(self, error):
        return str(error)

last_signal = None

def remember_signal(event):
    global last_signal
    last_signal = getattr(event, "stop_signal", None)

gdb.events.stop.connect(remember_signal)

@request("dejabug/ask")
def ask(*, thread: int, level: int, question, **rest):
    return answer(Scope(thread, level), question)

@request("dejabug/signal")
def stop_signal(**rest):
    ended_by = gdb.convenience_variable("_exitsignal")
    return {"stop": last_signal, "exit": None if ended_by is None else signal.Signals(int(ended_by)).name}

@request("dejabug/hasSource", expect_stopped=False)
def has_source(*, file: str, **rest):
    try:
        return {"isFound": bool(gdb.execute_mi("-symbol-list-lines", file)["lines"])}
    except gdb.error:
        return {"isFound": False}

@request("dejabug/rust")
def load_rust_printers(*, folder: str, **rest):
    sys.path.append(folder)
    import gdb_lookup
    gdb_lookup.register_printers(gdb.current_progspace())
`;
