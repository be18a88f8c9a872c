"""The array module: ulab's on a node, NumPy elsewhere."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Array = NDArray[np.float64]
else:
    try:
        from ulab import numpy as np
    except ImportError:
        import numpy as np

__all__ = ["np"]
