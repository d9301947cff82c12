"""Ways to find logics that meet some evidence. None of them knows a kind of constraint."""
