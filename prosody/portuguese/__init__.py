"""Portuguese pronunciation and scansion."""
