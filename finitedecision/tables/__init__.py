"""Reading labelled tables from CSV files, workbooks and DataFrames.

    delimited, workbook   file -> Grid      cells, as rows
    blocks, frames        Grid -> Block     the header and the body, without titles and notes
    labelling             Block -> Table    row and column labels; long layouts are pivoted
    margins, orientation  Table -> Table    entries only, with a row for each parameter

`pipeline` runs these steps. Each step raises `InputError` if the layout is ambiguous.
"""
