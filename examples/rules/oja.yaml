rule: oja
params: {components: 2}
data: {dataset: iris}
seed: 1
