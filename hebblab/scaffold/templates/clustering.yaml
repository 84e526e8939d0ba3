rule: "RULE_NAME"
data: {dataset: clouds}
seed: 1
