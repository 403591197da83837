"""A short seeded sample of each fuzz target."""

import pytest

from tests.fuzzing import runner


@pytest.mark.parametrize("name", runner.TARGETS)
def test_seeded_sample_has_accepted_and_rejected_inputs_and_no_failure(name, tmp_path):
    target = runner.import_target(name)
    inputs = (runner.generate_indexed_input(target, 0, index) for index in range(40))
    assert {target.check_input(data, tmp_path) for data in inputs} == {False, True}
