rule: "winnow"
data: {dataset: iris}
seed: 1
