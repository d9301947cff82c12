"""Ways to find logics that fit the evidence."""
