"""The only code that changes the user's files."""
