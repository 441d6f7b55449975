"""Structures as a whole: their equivalence classes, differences and diagrams."""
