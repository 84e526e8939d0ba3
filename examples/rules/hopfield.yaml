rule: hopfield
params: {learning: hebb}
data: {dataset: pictures}
seed: 1
