"""The top-level package: its docstrings, and the modules that a small problem imports."""

import inspect
import pkgutil
import subprocess
import sys

import pytest

import finitedecision as fd

FUNCTIONS = [name for name in fd.__all__ if inspect.isfunction(getattr(fd, name))]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_public_function_documents_its_parameters_result_and_an_example(name):
    function = getattr(fd, name)
    docstring, signature = inspect.getdoc(function), inspect.signature(function)
    headings = [line.split(" :")[0] for line in docstring.splitlines() if " :" in line]
    documented = {parameter for heading in headings for parameter in heading.split(", ")}
    assert set(signature.parameters) <= documented
    assert "Returns\n-------" in docstring or signature.return_annotation is None
    assert ">>>" in docstring


def test_no_export_has_the_name_of_a_subpackage():
    assert len(FUNCTIONS) > 50
    assert not set(fd.__all__) & {module.name for module in pkgutil.iter_modules(fd.__path__)}


def test_small_question_loads_no_large_library():
    program = (
        "import sys, finitedecision as fd;"
        "fd.minimax(fd.Problem(fd.no_data(2), fd.zero_one()));"
        "print(*{'scipy', 'networkx', 'matplotlib', 'pandas', 'highspy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""
