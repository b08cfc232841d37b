"""Users' files and labels, the corpora, splits and the leak filter."""
