rule: hebb
params: {learning: pseudoinverse}
data: {dataset: pictures, task: memory}
seed: 1
