"""What each client loads, and when."""
