"""Evidence: constraints on a logic, each of which can check a model."""
