"""Seeded fuzzing of the certificate checker, the table reader and the case-file reader.

A target is a module with `generate_input(random)` and `check_input(data, directory)`. The latter
returns whether the input was accepted, and raises an exception on a failure.
"""
