"""Loading and saving models, their cards, and the bundled ones."""
