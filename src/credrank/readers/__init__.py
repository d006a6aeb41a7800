"""Files and folders, turned into data. Imports nothing, so that the command starts fast.

    source -> Table -> Schema (each role's columns, and the scale) -> Rows -> data -> labels, checks

A reader only finds columns and parses cells. `scales`, `gaps` and `grouping` then apply the scale,
``missing=`` and the labels to every kind of input. To add

- a file format, write ``load(path, options) -> Table``, as `formats.parquet` does, and list it in
  `formats.FORMATS`;
- a layout, go from a `Table` to `Rows`, and list it in `tables.layouts` and `options.LAYOUTS`;
- a usual column name, see `credrank.data.vocabulary`;
- an option, see `options`, which gives its keyword, its flag and its help.

Raise ``InputError(cause, hint)`` for doubtful input, and add the hint to
tests/readers/test_hints.py, which follows it. Say in a `Note` what was chosen or left out.
"""
