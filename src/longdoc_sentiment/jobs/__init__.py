"""From file to file: the journal, resuming, updating and several processes."""
