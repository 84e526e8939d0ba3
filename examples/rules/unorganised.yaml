rule: unorganised
params: {units: 8}
data: {dataset: xor}
seed: 1
