"""The CUDA engine: every cell of a bordered grid or a torus, on an NVIDIA GPU.

`engine` decides what to launch, and `transfer` moves cells to and from a `device`. That is a real
`card`, or numba's `simulator`. The kernels and the grid's layout are in `incubator.kernels.cuda`.
"""

from incubator.engines.cuda.engine import Cuda

__all__ = ["Cuda"]
