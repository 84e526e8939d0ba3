rule: rbf
params: {hidden: 12}
data: {dataset: moons}
seed: 1
