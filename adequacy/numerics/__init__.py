"""Numerical tools that know nothing of pairs or models."""
