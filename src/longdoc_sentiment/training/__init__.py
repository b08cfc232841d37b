"""Recipes, the Trainer subclasses and calibration."""
