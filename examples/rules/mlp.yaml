rule: mlp
params: {hidden: [12], learning_rate: 0.1, momentum: 0.9}
data: {dataset: iris}
epochs: 200
seed: 1
