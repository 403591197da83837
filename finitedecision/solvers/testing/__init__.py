"""Most powerful tests."""
