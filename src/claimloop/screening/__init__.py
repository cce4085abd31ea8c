"""The screen: deciding which pairs the model need not read."""
