"""The questions that a network answers. Each checks its arguments and calls on inference."""
