"""Arguments and rendering. No decisions."""
