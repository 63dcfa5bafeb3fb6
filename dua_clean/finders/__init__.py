"""What might be disposable, and on what grounds. The guard has the last word."""
