rule: elman
params: {hidden: 150}
data: {dataset: elman_sentences}
epochs: 6
seed: 1
