rule: "RULE_NAME"
data: {sequences: [[b, a, d, i, i, g, u, u, u, b, a, d, i, i, g, u, u, u]]}
seed: 1
