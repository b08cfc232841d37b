"""Bulk speed: a cheap student, and the routing of hard rows to the full model."""
