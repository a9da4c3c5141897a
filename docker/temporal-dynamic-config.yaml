# One server gains nothing from splitting a task queue, and priorities hold only within a partition.
matching.numTaskqueueReadPartitions:
  - value: 1
matching.numTaskqueueWritePartitions:
  - value: 1
