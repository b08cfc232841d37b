"""Texts in, predictions out, and nothing about files."""
