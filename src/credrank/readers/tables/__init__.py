"""From a table to rows of data: one file for each layout."""
