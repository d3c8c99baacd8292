"""Runs trained models: their files, packing and compiling, and live and batch calls."""
