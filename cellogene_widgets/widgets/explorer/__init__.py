"""The explorer: a model's landscape and fates, live."""
