rule: fuzzy_art
params: {vigilance: 0.7}
data: {dataset: clouds}
seed: 1
