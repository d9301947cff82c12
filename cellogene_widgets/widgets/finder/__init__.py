"""The page that finds the logic."""
