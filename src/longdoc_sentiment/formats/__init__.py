"""One module for each file format, the table of suffixes, and the writers."""
