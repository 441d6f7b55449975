"""One module per network format. They exchange tables, never networks."""
