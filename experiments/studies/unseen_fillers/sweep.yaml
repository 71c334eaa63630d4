# The runs behind results/unseen_fillers. Run it with: python -m experiments.studies unseen_fillers
# That command looks for the downloads named here under --data; experiments.sweep takes them as paths.
format: 1
experiment: unseen_fillers
grid:
  seed: 0..2
parts:
  babi:
    settings: {data: tasks_1-20_v1-2.tar.gz}
    grid:
      task: &tasks [1, 2, 3, 6, 7, 8, 9, 10, 11, 12, 13, 14, 20]
      model: &models [ut, entnet, wmemnn]
      encoding: [learned, ser]
  # Without names there is little to learn, so these runs are short.
  babi_blind:
    settings: {data: tasks_1-20_v1-2.tar.gz, name_blind: true, steps: 2000}
    grid: {task: *tasks, model: *models, seed: 0}
  # The claims use only UT's name-blind scores.
  babi_blind-more_seeds:
    settings: {data: tasks_1-20_v1-2.tar.gz, name_blind: true, steps: 2000}
    grid: {task: *tasks, model: [ut], seed: 1..2}
  babi_glove:
    settings: {data: tasks_1-20_v1-2.tar.gz, encoding: glove, vectors: glove.6B.50d.txt}
    grid: {task: *tasks, model: [ut]}
  babi_bert:
    settings: {data: tasks_1-20_v1-2.tar.gz, encoding: bert}
    grid: {task: *tasks, model: [ut]}
  # W-MemNN's authors train one network on all 20 tasks. This has their window and 3% of their steps.
  joint:
    settings:
      {data: tasks_1-20_v1-2.tar.gz, readout: classifier, core.window: 30, steps: 60000, eval_every: 20000}
    grid: {model: [wmemnn]}
  # UFG-CLUTRR's training files were not released, so these train on the kinship world.
  kinship:
    settings: &kinship {world: kinship, task: [2, 3, 4], test_episodes: 2000, published: ufg-clutrr.tar.gz}
    grid: {model: *models, encoding: [learned, ser]}
  kinship_blind:
    settings: *kinship
    grid: {model: *models, name_blind: [true], seed: 0}
  kinship_glove:
    settings: *kinship
    grid: {model: [ut], encoding: [glove], vectors: [glove.6B.50d.txt]}
  kinship_bert:
    settings: *kinship
    grid: {model: [ut], encoding: [bert], seed: 0..1}
  crowd_written:
    settings: {world: kinship, data: data_089907f8.zip}
    grid: {model: [ut], encoding: [ser], seed: 0..1}
  # The paper does not say how long a redrawn vector is. With short ones, EntNet needs this lower rate.
  short_draws:
    settings: {data: tasks_1-20_v1-2.tar.gz, encoding: ser, draw_length: 1, lr: 0.003}
    grid: {task: [1, 7, 10, 12], model: [entnet, ut]}
