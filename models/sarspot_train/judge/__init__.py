"""The judge: a vision transformer with a small head. It also teaches the second look."""
