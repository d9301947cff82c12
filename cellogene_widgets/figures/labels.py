"""Numbers as plots write them."""

import numpy as np


def percent(share: float, error: float = 0) -> str:
    """Write a share with its error, if it has one, to as many decimals as the error needs."""
    if error >= 1e-6:  # a smaller one is rounding, below the solver's accuracy
        decimals = max(1, -int(np.floor(np.log10(100 * error))))
        return f"{100 * share:.{decimals}f} ± {100 * error:.{decimals}f}%"
    return "<0.1%" if 1e-6 <= share < 0.0005 else f"{share:.1%}"
