"""From files and data frames to two aligned, checked samples."""
