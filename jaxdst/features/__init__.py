"""Turns and labels as typed, named arrays of fixed size, written by blocks that compose."""
