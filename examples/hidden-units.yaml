# Does a wider hidden layer help on the wine data? Each condition is trained with ten matched seeds.
name: hidden units
base:
  rule: mlp
  data: {dataset: wine, validation: 0.2}
  epochs: 100
conditions:
  one: {params: {hidden: [1]}}
  two: {params: {hidden: [2]}}
  twelve: {params: {hidden: [12]}}
seeds: 10
