rule: art1
params: {vigilance: 0.7}
data: {dataset: letters}
seed: 1
