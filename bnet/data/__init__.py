"""Frames to integer codes and back. No other layer knows dataframes."""
