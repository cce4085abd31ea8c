"""A study as it stands on disk: what is stale, and what a claim is calibrated on."""
