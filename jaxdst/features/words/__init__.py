"""Evidence from the recogniser's words: string matches, and regressions over n-grams."""
