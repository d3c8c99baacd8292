"""What a bot should do next, from any tracker's belief."""
