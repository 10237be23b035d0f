"""Read, chain the planners, apply. Shared by the CLI and the service."""
