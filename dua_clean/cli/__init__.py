"""Arguments, text output and exit statuses."""
