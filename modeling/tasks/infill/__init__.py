"""The constrained generator: local models under the lattice, for all the gaps of a template."""
