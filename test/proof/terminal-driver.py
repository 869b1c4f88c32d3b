"""Runs a command at a pseudo-terminal, as a person would, and prints what happened as JSON.

Usage: terminal-driver.py STEPS COMMAND...
STEPS is a JSON list of {"see": text}, {"type": text} and {"resize": [rows, columns]}.
"""

import fcntl
import json
import os
import pty
import select
import signal
import struct
import sys
import termios
import time

master, slave = pty.openpty()


def resize(rows, columns):
    fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))


resize(30, 100)
modes = termios.tcgetattr(slave)
pid = os.fork()
if pid == 0:
    os.setsid()
    fcntl.ioctl(slave, termios.TIOCSCTTY, 0)
    for fd in range(3):
        os.dup2(slave, fd)
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execvp(sys.argv[2], sys.argv[2:])

shown = bytearray()
deadline = time.time() + 90


def read(awaited):
    if time.time() > deadline:
        os.killpg(pid, signal.SIGKILL)
        sys.exit(f"Waited in vain for {awaited!r} after {bytes(shown[-3000:])!r}")
    ready = select.select([master], [], [], 0.02)[0]
    if ready:
        shown.extend(os.read(master, 65536))
    return ready


seen = 0
for step in json.loads(sys.argv[1]):
    if "see" in step:
        text = step["see"].encode()
        while shown.find(text, seen) < 0:
            read(text)
        seen = shown.find(text, seen) + len(text)
    if "type" in step:
        os.write(master, step["type"].encode())
    if "resize" in step:
        resize(*step["resize"])

ended = 0
while not ended:
    read("the end")
    ended, status = os.waitpid(pid, os.WNOHANG)
while read("the last output"):
    pass

ending = signal.Signals(os.WTERMSIG(status)).name if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
are_modes_kept = termios.tcgetattr(master) == modes
json.dump({"shown": shown.decode(errors="replace"), "ending": ending, "areModesKept": are_modes_kept}, sys.stdout)
