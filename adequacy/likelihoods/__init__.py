"""Likelihoods that eliminate the pair effects, or maximise over them."""
