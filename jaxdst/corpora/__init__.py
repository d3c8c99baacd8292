"""Reads DSTC corpora, plain JSON Lines files and other bots' results into the dialog types."""
