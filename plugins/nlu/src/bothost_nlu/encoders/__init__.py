"""Encoders, which turn a text into a vector that stands for its meaning."""
