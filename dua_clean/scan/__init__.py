"""Discovery, sizing and judging on a pool of worker processes; groups and totals."""
