# One server gains nothing from splitting a task queue, and priorities hold only within a partition.
matching.numTaskqueueReadPartitions:
  - value: 1
matching.numTaskqueueWritePartitions:
  - value: 1
# The brief steps on the workflows' own queue then skip it. Their workflow has had its turn.
system.enableActivityEagerExecution:
  - value: true
