"""Landscapes of any size, known only from local energy differences."""
