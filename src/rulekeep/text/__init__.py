"""Markdown, headers, globs, links and merging. No I/O."""
