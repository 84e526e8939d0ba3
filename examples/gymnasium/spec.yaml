rule: actor_critic
data: {world: gymnasium, settings: {environment: CartPole-v1}}
seed: 1
