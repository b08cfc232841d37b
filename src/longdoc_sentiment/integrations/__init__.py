"""scikit-learn, and batches of rows for Ray, Spark and datasets."""
