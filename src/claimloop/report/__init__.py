"""The report, the figures and the methods paragraph, made from the published tables alone."""
