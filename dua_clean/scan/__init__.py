"""Finds are sized and judged on the pool, then grouped, totalled and selected."""
