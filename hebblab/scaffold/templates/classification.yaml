rule: "RULE_NAME"
data: {dataset: iris}
seed: 1
