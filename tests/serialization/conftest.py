import pytest

import finitedecision as fd


@pytest.fixture
def write_file(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def load_text(write_file):
    return lambda text: fd.load(write_file("case.toml", text))


@pytest.fixture
def round_trip(tmp_path):
    def round_trip(case):
        fd.save(case, tmp_path / "saved.toml")
        return fd.load(tmp_path / "saved.toml")

    return round_trip
