"""The papers' corpora, from their official files to Parquet datasets."""
