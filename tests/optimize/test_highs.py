"""Interruption of a HiGHS call."""

import signal
import threading

import highspy
import numpy as np
import pytest

from finitedecision.optimize.highs import run_highs


def make_solver(size):
    solver = highspy.Highs()
    solver.silent()
    variables = solver.addVariables(size, obj=1)
    for row in np.random.default_rng(0).random((size, size)):
        solver.addRow(1, np.inf, size, np.arange(len(variables), dtype=np.int32), row)
    return solver


def test_a_solver_can_be_run_twice():
    solver = make_solver(10)
    for lower_bound in (1, 5):
        solver.changeRowBounds(0, lower_bound, np.inf)
        run_highs(solver)
        assert solver.getModelStatus() == highspy.HighsModelStatus.kOptimal


def test_sigint_stops_the_solver_and_raises_keyboard_interrupt():
    solver, is_signalled = make_solver(200), threading.Event()

    def send_sigint(_):
        if not is_signalled.is_set():
            is_signalled.set()
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            threading.Event().wait(0.2)

    solver.cbSimplexInterrupt.subscribe(send_sigint)
    with pytest.raises(KeyboardInterrupt):
        run_highs(solver)
    assert solver.getModelStatus() == highspy.HighsModelStatus.kInterrupt
