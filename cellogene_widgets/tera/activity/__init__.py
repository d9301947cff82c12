"""The activity of each motif at each stage, and its significance."""
