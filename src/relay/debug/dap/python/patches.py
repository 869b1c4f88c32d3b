"""Changes to pydevd, the half of debugpy that runs inside the program."""

from __future__ import annotations

import os
import socket
from threading import Thread
from types import FrameType

from _pydevd_bundle.pydevd_comm_constants import CMD_SET_BREAK, CMD_THREAD_SUSPEND
from _pydevd_bundle.pydevd_constants import get_thread_id
from _pydevd_bundle.pydevd_dont_trace_files import PYDEV_FILE
from _pydevd_bundle.pydevd_net_command import NetCommand
from pydevd import PyDB
from pydevd_file_utils import canonical_normalized_path

HELPER_FOLDER = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))


def apply(debugger: PyDB) -> None:
    # It writes a header and a body apart, which would cost every message a delayed acknowledgement.
    debugger.writer.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    _announce_sources(debugger)
    _report_every_thread(debugger)


def send(debugger: PyDB, event: str, body: dict) -> None:
    debugger.writer.add_command(NetCommand(0, 0, {"type": "event", "event": event, "body": body}, is_json=True))


def _announce_sources(debugger: PyDB) -> None:
    announced = set()
    classify = debugger.get_file_type

    # It asks this of each file whose code begins to run, and of a stand-in frame when a breakpoint is set.
    def get_file_type(frame: FrameType, *args: object, **kwargs: object) -> int | None:
        file = frame.f_code.co_filename
        # Never traced, even when the temporary folder is inside the project.
        if file.startswith(HELPER_FOLDER):
            return PYDEV_FILE
        if type(frame) is FrameType and file not in announced and "-packages" not in file:
            announced.add(file)
            send(debugger, "loadedSource", {"source": {"path": os.path.realpath(file)}})
        return classify(frame, *args, **kwargs)

    debugger.get_file_type = get_file_type


def _report_every_thread(debugger: PyDB) -> None:
    """One thread is reported at each stop, and any other that is held at a breakpoint's line would go on unseen."""
    reported = set()
    notification, wait = debugger.cmd_factory.make_thread_suspend_single_notification, debugger.do_wait_suspend

    def notify(py_db: PyDB, thread_id: str, *args: object) -> NetCommand:
        if args[-1] != CMD_THREAD_SUSPEND:
            reported.add(thread_id)
        return notification(py_db, thread_id, *args)

    def do_wait_suspend(thread: Thread, frame: FrameType, event: str, *args: object, **kwargs: object) -> None:
        wait(thread, frame, event, *args, **kwargs)
        lines = debugger.breakpoints.get(canonical_normalized_path(frame.f_code.co_filename), ())
        while event == "line" and frame.f_lineno in lines and get_thread_id(thread) not in reported:
            if debugger.pydb_disposed:
                break
            debugger.set_suspend(thread, CMD_SET_BREAK, suspend_other_threads=True)
            wait(thread, frame, event, *args, **kwargs)
        reported.discard(get_thread_id(thread))

    debugger.cmd_factory.make_thread_suspend_single_notification, debugger.do_wait_suspend = notify, do_wait_suspend
