# The runs behind results/memory. Run it with: python -m experiments.replicate_memory
# stress=reordered leaves training as it is, so those runs also supply the traces.
format: 1
experiment: memory
settings:
  paths: uniform
  batch_size: 16
  beta2: 0.999
  weight_decay: 0
  anneal: 0.3
grid:
  seed: 0..2
parts:
  dnc:
    settings: {model: dnc, core: {slots: 16}, steps: 5000, lr: 0.003, eval_every: 1000}
    grid:
      stress: [reordered, ambiguous, barred]
  fast_weights:
    settings: {model: fast_weights, steps: 30000, lr: 0.002, eval_every: 5000}
    grid:
      stress: [reordered, ambiguous, barred]
  lstm:
    settings: {model: lstm, stress: reordered, steps: 20000, lr: 0.001, eval_every: 5000}
  rnn:
    settings: {model: rnn, stress: reordered, steps: 20000, lr: 0.001, eval_every: 5000}
  # Among 4,000 people a network cannot learn who is barred from what. Among 24 it can.
  small_pool:
    settings: {model: dnc, core: {slots: 16}, steps: 5000, lr: 0.003, eval_every: 1000, stress: barred, pool: 24}
