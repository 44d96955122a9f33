"""Struct and union initialisation."""
