rule: "RULE_NAME"
data: {dataset: pictures}
seed: 1
