"""Devices, and the encoder at lower precision."""
