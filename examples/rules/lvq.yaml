rule: lvq
params: {units: 6}
data: {dataset: iris}
seed: 1
