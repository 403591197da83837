from tests.serialization.conftest import load_text, round_trip, write_file

__all__ = ["load_text", "round_trip", "write_file"]
