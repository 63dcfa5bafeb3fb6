"""Decides whether a find may go. `checks` is the list of questions that it asks."""
