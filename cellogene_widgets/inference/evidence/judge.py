"""The former home of `trees_keep`, until the pages have moved."""

from ..keeps import trees_keep

__all__ = ["trees_keep"]
