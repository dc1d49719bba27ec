"""Generates the man pages and the manual's tables from the places where their facts live."""
