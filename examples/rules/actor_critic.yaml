# Balance a pole from rest, until an episode lasts 20,000 steps.
rule: actor_critic
data: {world: pole, settings: {steps: 20000, start: 0}}
stop: {loss: -20000}
seed: 1
