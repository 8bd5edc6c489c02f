"""The dataset builder: read sources, filter their lines, and write Parquet shards."""
