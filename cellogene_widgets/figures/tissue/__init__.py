"""The charts of tissues. Each takes its caption from the result that it shows."""
