"""Documents, labelled examples, labels, splits and leaks."""
