"""Who makes a claim, how often and when."""
