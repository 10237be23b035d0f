"""Planners that move sections between root files, rules and skills. No I/O."""
