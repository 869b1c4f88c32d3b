import { DESCRIBING } from "./describing.ts";

/** A module that each debugged process is given, for what debugpy has no request. */
export const HELPER = `${DESCRIBING}
import dis, os, socket, sys, threading
import pydevd
from _pydevd_bundle.pydevd_comm_constants import CMD_SET_BREAK, CMD_THREAD_SUSPEND
from _pydevd_bundle.pydevd_constants import get_thread_id
from _pydevd_bundle.pydevd_net_command import NetCommand
from pydevd_file_utils import canonical_normalized_path

DEFINITIONS = (types.ModuleType, types.FunctionType, types.BuiltinFunctionType, type)
debugger = pydevd.get_global_debugger()
# What a gate found, by thread, kept so that the stop does not evaluate a condition a second time.
judged = {}

class Scope:
    def __init__(self, inner, outer):
        self.inner, self.outer, self.is_module = dict(inner), outer, inner is outer

    def variables(self, mentioned):
        for name, value in self.inner.items():
            is_noise = name.startswith(("__", "@", ".")) or (self.is_module and issubclass(type(value), DEFINITIONS))
            if not is_noise:
                yield name, value
        for name in mentioned:
            if name in self.outer and name not in self.inner and not issubclass(type(self.outer[name]), DEFINITIONS):
                yield name, self.outer[name]

    def evaluate(self, expression):
        # One namespace, or a comprehension could not see the locals.
        return eval(expression.strip(), {**self.outer, **self.inner})

    def explain(self, error):
        return "%s: %s" % (type(error).__name__, error)

def send(event, body):
    debugger.writer.add_command(NetCommand(0, 0, {"type": "event", "event": event, "body": body}, is_json=True))

# What debugpy evaluates runs in one namespace, in which locals can no longer be told from globals.
def asked_frame():
    caller = sys._getframe()
    while caller.f_code.co_name != "evaluate_expression":
        caller = caller.f_back
    return caller.f_locals["frame"]

def ask(text):
    question, frame = json.loads(text), asked_frame()
    known = judged.get(threading.get_ident(), {}).pop(question.get("condition"), None)
    return json.dumps(known or answer(Scope(frame.f_locals, frame.f_globals), question))

def gate(text):
    (key, conditions), frame = json.loads(text), sys._getframe(1)
    answers = [answer(Scope(frame.f_locals, frame.f_globals), {"condition": each}) for each in conditions]
    if any(each.get("result") for each in answers):
        judged[threading.get_ident()] = dict(zip(conditions, answers))
        return True
    send("dejabug/passed", {"key": key, "outcomes": [each.get("message", False) for each in answers]})
    return False

# debugpy takes an exception that a with block has swallowed for one that is leaving the function.
def is_returning():
    frame, own_folder = sys._getframe(), os.path.dirname(pydevd.__file__)
    while frame.f_code.co_filename.startswith(("<", own_folder)) or "pydev" in frame.f_globals.get("__name__", ""):
        frame = frame.f_back
    return dis.opname[frame.f_code.co_code[frame.f_lasti]] in ("RETURN_VALUE", "RETURN_CONST")

def exception_identity():
    thrown = asked_frame().f_locals.get("__exception__")
    return "%d:%d" % (os.getpid(), id(thrown[1])) if thrown else ""

def announce_sources():
    announced = set()
    classify = debugger.get_file_type

    # It asks this of each file whose code begins to run, and of a stand-in frame when a breakpoint is set.
    def get_file_type(frame, *args, **kwargs):
        file = frame.f_code.co_filename
        if type(frame) is types.FrameType and file not in announced and "-packages" not in file:
            announced.add(file)
            send("loadedSource", {"source": {"path": os.path.realpath(file)}})
        return classify(frame, *args, **kwargs)

    debugger.get_file_type = get_file_type

# One thread is reported at each stop, and any other that is held at a breakpoint's line would go on unseen.
def report_every_thread():
    reported = set()
    notification, wait = debugger.cmd_factory.make_thread_suspend_single_notification, debugger.do_wait_suspend

    def notify(py_db, thread_id, *args):
        if args[-1] != CMD_THREAD_SUSPEND:
            reported.add(thread_id)
        return notification(py_db, thread_id, *args)

    def do_wait_suspend(thread, frame, event, *args, **kwargs):
        wait(thread, frame, event, *args, **kwargs)
        lines = debugger.breakpoints.get(canonical_normalized_path(frame.f_code.co_filename), ())
        while event == "line" and frame.f_lineno in lines and get_thread_id(thread) not in reported:
            if debugger.pydb_disposed:
                break
            debugger.set_suspend(thread, CMD_SET_BREAK, suspend_other_threads=True)
            wait(thread, frame, event, *args, **kwargs)
        reported.discard(get_thread_id(thread))

    debugger.cmd_factory.make_thread_suspend_single_notification, debugger.do_wait_suspend = notify, do_wait_suspend

def install():
    # It writes a header and a body apart, which would cost every message a delayed acknowledgement.
    debugger.writer.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    announce_sources()
    report_every_thread()
`;
