"""Classifies Parquet files with Spark. Usage: on_spark.py INPUT OUTPUT_FOLDER [MODEL]"""

import sys

from pyspark.sql import SparkSession

from longdoc_sentiment import FrameClassifier

source, output, *model = sys.argv[1:]
articles, classify = SparkSession.builder.getOrCreate().read.parquet(source), FrameClassifier(*model)
articles.mapInPandas(classify, classify.spark_schema(articles.schema)).write.parquet(output)
