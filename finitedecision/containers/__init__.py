"""The containers that results share: labels, vectors, tables, regions and the result base class."""
