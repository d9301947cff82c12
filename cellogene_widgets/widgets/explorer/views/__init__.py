"""Parts that show results."""
