"""Limits of the page Plan, which are tighter than the library's."""

MAX_PAGE_STAGES = 12
"""Stages that the page adds to a protocol. More would not fit their names above its chart."""
MAX_PAGE_STEPS = 5000
"""Steps that can be typed for a stage. The time course is computed anew at each edit."""
