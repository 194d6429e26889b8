"""From a file or a frame to one table of named columns."""
