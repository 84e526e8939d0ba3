rule: perceptron
params: {variant: pocket}
data: {dataset: breast_cancer}
seed: 1
