import { FATAL_SIGNALS } from "./crash.ts";
import { GDB_DESCRIBING } from "./gdb-describing.ts";

/** Python for gdb, which adds requests of our own to its adapter. Their arguments are never parsed as commands. */
export const GDB_HELPER = `${GDB_DESCRIBING}
import signal, sys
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
            gdb.dap.events.inferior_running = False
            for each in enabled:
                each.enabled = True

    def explain(self, error):
        return str(error)

last_signal = None

def remember_signal(event):
    global last_signal
    last_signal = getattr(event, "stop_signal", None)

gdb.events.stop.connect(remember_signal)
# The adapter would report a call that an expression makes as a stop, which version 14 gives no reason to tell by.
gdb.events.inferior_call.disconnect(getattr(gdb.dap.events, "_on_inferior_call", None))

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
