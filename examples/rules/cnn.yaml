rule: cnn
params: {filters: [8, 16]}
data: {dataset: digits}
seed: 1
