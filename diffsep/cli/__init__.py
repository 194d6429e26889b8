"""The command line. Commands import their heavy libraries only when they run."""
