import os
import signal
import subprocess
import sys

import pytest

pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")
# Equal rows make non-randomised minimax a partition problem, which no bound prunes.
PARTITION_SCRIPT = """
import random, signal, finitedecision as fd
signal.signal(signal.SIGINT, signal.default_int_handler)
generator = random.Random(0)
row = [generator.randrange(10**30) for _ in range(70)]
problem = fd.Problem(fd.Model([row, row], normalize=True), fd.zero_one())
try:
    fd.minimax(problem, among="nonrandomized")
except KeyboardInterrupt:
    print("stopped")
"""


def test_long_search_shows_progress_and_stops_on_sigint():
    controller_fd, terminal_fd = pty.openpty()
    termios.tcsetwinsize(terminal_fd, (24, 100))
    command = [sys.executable, "-c", PARTITION_SCRIPT]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal_fd) as process:
        os.close(terminal_fd)
        try:
            output = b""
            while b"partial rules" not in output:
                output += os.read(controller_fd, 1000)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[0] == b"stopped\n"
        finally:
            process.kill()
            os.close(controller_fd)
