rule: madaline
data: {dataset: moons}
seed: 1
