rule: "RULE_NAME"
data: {dataset: diabetes}
seed: 1
