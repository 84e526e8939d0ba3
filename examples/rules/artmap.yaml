rule: artmap
data: {dataset: moons}
seed: 1
