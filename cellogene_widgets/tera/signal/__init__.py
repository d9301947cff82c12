"""From reads to enrichment in regions, and its changes between stages."""
