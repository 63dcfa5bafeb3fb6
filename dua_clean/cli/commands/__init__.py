"""One function for each command. Each takes a request and a console, and returns the exit status."""
