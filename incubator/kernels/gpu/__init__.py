"""The GPU's kernels: a circuit becomes a `stage`, which `kernels` chain and `compiler` compiles."""
