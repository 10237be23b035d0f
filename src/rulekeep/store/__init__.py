"""Everything that writes: apply, journal, memory, locks and user settings."""
