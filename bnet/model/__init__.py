"""Variables, tables, distributions and questions about graphs."""
