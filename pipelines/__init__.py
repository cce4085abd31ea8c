"""Dagster definitions: jobs, the schedule and the sensors."""
