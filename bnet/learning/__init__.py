"""Learning is counting: tables come from statistics that add."""
