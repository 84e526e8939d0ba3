rule: competitive
params: {units: 3}
data: {dataset: iris}
seed: 1
