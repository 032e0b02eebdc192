"""Runs the tasks of any Terrella job on Spark.

    spark-submit spark.py terrella tiles s3://maps/earth.tif --zoom 0-12 -o s3://maps/tiles --queue -

The job runs here on the driver and prints its tasks in batches, each ended by an empty line. Every batch is a Spark
stage whose partitions are fed to `terrella task`. Set TERRELLA_TASK to run that by another path or with options.
"""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterable

from pyspark import SparkContext

TASK = shlex.split(os.environ.get("TERRELLA_TASK", "terrella task"))
# Each partition loads the job's data once. More of them even out slow tasks.
PARTITIONS_PER_SLOT = 2


def run(lines: Iterable[bytes]) -> None:
    # RDD.pipe would do, but for starting the command without the AWS variables.
    subprocess.run(TASK, input=b"".join(lines), stdout=sys.stderr, check=True)


def main() -> int:
    with SparkContext(appName="terrella") as spark, subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE) as job:
        batch: list[bytes] = []
        for line in job.stdout or ():
            if line.startswith(b"terrella-task "):
                batch.append(line)
            elif line.strip():
                sys.stdout.buffer.write(line.removeprefix(b"terrella-text "))
            elif batch:
                partitions = min(len(batch), PARTITIONS_PER_SLOT * spark.defaultParallelism)
                spark.parallelize(batch, partitions).foreachPartition(run)
                batch = []
    return job.returncode


if __name__ == "__main__":
    sys.exit(main())
