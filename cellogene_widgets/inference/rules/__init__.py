"""The logics that a network may have: catalogues of rules, as arrays and as clauses."""
