import pytest

from finitedecision.optimize.options import (
    SolverOptions,
    get_solver_options,
    override_solver_options,
)


def test_overrides_nest_and_are_restored_after_an_exception():
    with pytest.raises(KeyError), override_solver_options(min_batch_size=2):
        with override_solver_options(max_degenerate_pivots=3):
            assert get_solver_options() == SolverOptions(min_batch_size=2, max_degenerate_pivots=3)
        assert get_solver_options() == SolverOptions(min_batch_size=2)
        raise KeyError
    assert get_solver_options() == SolverOptions()
