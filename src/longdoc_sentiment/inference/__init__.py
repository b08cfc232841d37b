"""The streaming predictor, its runtimes and the bundled model."""
