"""Running models. Imports only torch, transformers and numpy, so it works on a bare GPU host."""
