"""What is asked of a logic, and checking a logic against it."""
