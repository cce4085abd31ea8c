"""What touches the disk or a model: shards, caches, the answer log, the database."""
