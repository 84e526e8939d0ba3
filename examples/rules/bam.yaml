rule: bam
data:
  inputs: [[1, 0, 1, 0, 1, 0], [1, 1, 1, 0, 0, 0]]
  targets: [[1, 1, 0, 0], [1, 0, 1, 0]]
seed: 1
