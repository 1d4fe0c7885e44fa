"""One run for each row of a file: the rows, and the record of which are finished."""
