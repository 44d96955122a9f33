"""Builds and runs the hazardous, correct and fixed versions of a fixture."""
