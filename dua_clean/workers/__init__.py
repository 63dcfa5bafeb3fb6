"""Child processes: a pool for bounded tasks, and single jobs that run behind an event loop."""
