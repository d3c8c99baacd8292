"""Henderson, Thomson and Young (2013): one network scores every candidate value from a window of features."""
