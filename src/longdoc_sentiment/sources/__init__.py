"""What a user may name as data: files, patterns, folders, standard input, corpora and datasets."""
