rule: som
params: {rows: 6, cols: 9, topology: hexagonal}
data: {dataset: iris}
seed: 1
