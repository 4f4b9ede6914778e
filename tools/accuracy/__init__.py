"""Experiments with closed-form answers, for Yoke's engines and its peers: see docs/accuracy.md."""
