"""Shaded articles, the attention study and reports."""
