# Gorman and Sejnowski's (1988) sonar experiment: test accuracy against the number of hidden units.
# Run it in a folder that holds their 104/104 split, as sonar-train.csv and sonar-test.csv.
name: sonar
base:
  rule: mlp
  data: {dataset: sonar-train.csv, test: sonar-test.csv, scale: none}
  params:
    activation: logistic
    output_activation: logistic
    loss: squared
    learning_rate: 2.0
    momentum: 0
    batch_size: 1
    init_range: 0.3
    error_tolerance: 0.2
  epochs: 300
grid:
  params.hidden: [[], [2], [3], [6], [12], [24]]
seeds: 10
