"""From matches to series and validation figures."""
