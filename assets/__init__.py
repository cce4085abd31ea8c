"""Dagster assets. Each one reads shards, calls the library and writes a shard."""
