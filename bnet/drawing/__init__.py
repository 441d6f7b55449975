"""Diagrams, from structures, tables and distributions."""
