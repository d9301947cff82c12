"""Numbers as plots write them."""


def percent(share: float) -> str:
    """Write a share as a percentage, keeping a small one apart from none."""
    return "<0.1%" if 1e-6 <= share < 0.0005 else f"{100 * share:.1f}%"
