"""Loading and quantization, and one wrapper for each kind of model."""
