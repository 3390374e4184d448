"""Files of results from elsewhere, as CSV, JSON or PGN, read into the arrays that are rated."""
