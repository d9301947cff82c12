"""The charts of TERA. The page shows them, and `plot.tera` prints them."""
