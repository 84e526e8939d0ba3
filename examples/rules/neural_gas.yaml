rule: neural_gas
params: {growing: true, units: 50}
data: {dataset: spirals}
seed: 1
