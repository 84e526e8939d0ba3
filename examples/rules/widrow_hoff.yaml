rule: widrow_hoff
params: {batch_size: all}
data: {dataset: diabetes}
seed: 1
