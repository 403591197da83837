"""Reading a file that holds only a prior."""

from collections.abc import Iterator

from finitedecision.containers.labels import Labels
from finitedecision.errors import InputError
from finitedecision.tables import vocabulary
from finitedecision.tables.cells import (
    Cell,
    infer_number_format,
    is_empty,
    is_number,
    parse_entry,
    parse_label,
)
from finitedecision.tables.headers import ADD_LABELS
from finitedecision.tables.structures import Block, CellArray, is_stochastic, parse_cells


def _iterate_layouts(cells: CellArray) -> Iterator[tuple[CellArray | None, CellArray]]:
    """Yield each possible pair of labels and weights, the conventional layouts first."""
    has_heading = not is_number(cells[0, 0])
    for start in (1, 0) if has_heading else (0,):
        for view in (cells, cells.T):
            records = view[start:]
            if len(records) > 2 and vocabulary.equals_word(records[-1, 0], vocabulary.TOTALS):
                is_sum = len(records[-1]) == 2 and str(records[-1, 1]) in ("1", "1.0", "100%")
                records = records[:-1] if is_sum else records
            has_row_numbers = view.shape[1] == 3 and is_empty(view[0, 0]) and len(records) > 1
            if len(records) and (view.shape[1] <= 2 or has_row_numbers):
                yield (records[:, -2] if view.shape[1] > 1 else None), records[:, -1]


def read_prior_block(block: Block) -> list[Cell] | dict[Cell, Cell]:
    """Return the weights, by label if the table has labels."""
    cells = block.body
    number_format = infer_number_format(cells.flat, block.number_format.decimal_mark)
    layouts = [layout for layout in _iterate_layouts(cells) if any(map(is_number, layout[1]))]
    candidates = [pair for pair in layouts if is_stochastic(parse_cells(pair[1], number_format)[1])]
    is_unlabelled = is_number(cells[0, 0]) and min(cells.shape) > 1
    if is_number(cells[0, 0]) and not is_unlabelled:
        candidates = [(None, cells.ravel())]
    if not layouts or (is_unlabelled and len(candidates) != 1):
        raise InputError(f"a prior needs one column of weights, or one row. {ADD_LABELS}")
    label_cells, weight_cells = (candidates or layouts)[0]
    weights = [parse_entry(c, number_format) if isinstance(c, str) else c for c in weight_cells]
    if label_cells is None:
        return weights
    number_format = number_format._replace(has_comma_labels=block.number_format.has_comma_labels)
    labels = [parse_label(c, number_format) if isinstance(c, str) else c for c in label_cells]
    return dict(zip(Labels.from_input(labels, "parameter"), weights, strict=True))
