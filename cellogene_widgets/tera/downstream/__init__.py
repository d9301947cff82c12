"""What follows from the activities: co-binding, gene sets, screens and a network."""
