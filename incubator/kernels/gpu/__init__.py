"""The GPU's kernels.

`recipes` writes them from a rule's circuit, and `compiler` makes machine code of them. They are
written with `instructions` for a card, or with `shim` for numba's simulator.
"""
