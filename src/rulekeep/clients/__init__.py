"""What each client reads, as plain descriptions."""
