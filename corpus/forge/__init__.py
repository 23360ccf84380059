"""Builders of files, including those that no ordinary tool would write."""
