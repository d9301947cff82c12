"""The stated limits, by topic, each with its reason. Input past one is refused."""
