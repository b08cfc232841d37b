"""Classifies Parquet files with Ray Data. Usage: on_ray.py INPUT OUTPUT_FOLDER [MODEL]"""

import sys

import ray

from longdoc_sentiment import FrameClassifier

source, output, *model = sys.argv[1:]
articles = ray.data.read_parquet(source)
articles.map_batches(FrameClassifier(*model), batch_format="pyarrow", batch_size=256, num_cpus=1).write_parquet(output)
