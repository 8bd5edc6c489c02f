"""The tasks: infill, line fitting, parody and lexical substitution."""
