"""The other libraries. The adapters are those of `examples/`."""

import io
from contextlib import redirect_stdout
from importlib.util import find_spec

from examples import noregret_adapter as noregret
from examples import pot_adapter as pot
from examples import river_adapter as river
from examples import scipy_adapter as scipy

with redirect_stdout(io.StringIO()):  # it prints on import
    from examples import smpybandits_adapter as smpybandits

__all__ = [
    "HAS_ENTMAX",
    "HAS_OPTAX",
    "entmax_projection",
    "noregret",
    "optax_projection",
    "pot",
    "river",
    "scipy",
    "smpybandits",
]

HAS_ENTMAX = find_spec("entmax") is not None
HAS_OPTAX = find_spec("optax") is not None


def entmax_projection(y, q):
    """The Tsallis projection of y as a call with no arguments. Its input is made ready here, outside the timing."""
    import torch
    from entmax import entmax_bisect

    scores = torch.from_numpy(y ** (q - 1) / (q - 1))
    return lambda: entmax_bisect(scores, q).numpy()


def optax_projection(name, y, *arguments):
    """One of optax's projections in float64, compiled, as a call from NumPy's array to NumPy's."""
    import jax
    import numpy as np
    from optax import projections

    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_cpu_enable_async_dispatch", False)  # a thread that waits would count as CPU time
    project = jax.jit(lambda point: getattr(projections, f"projection_{name}")(point, *arguments))
    return lambda: np.asarray(project(y))
