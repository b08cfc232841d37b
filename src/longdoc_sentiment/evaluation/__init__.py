"""Metrics, baselines, cross-validation and cross-language scenarios."""
