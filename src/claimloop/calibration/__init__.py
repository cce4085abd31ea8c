"""From a coder's answers to the rule that turns scores into matches."""
