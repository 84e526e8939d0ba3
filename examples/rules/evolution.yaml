# Three units evolve to give out a sine of 1 Hz, with no input.
rule: evolution
data: {world: rhythm, settings: {frequency: 1}}
seed: 1
