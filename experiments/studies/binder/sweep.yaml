# The runs behind results/binder. Run it with: python -m experiments.studies binder
# That command looks for the downloads named here under --data; experiments.sweep takes them as paths.
format: 1
experiment: unseen_fillers
settings: {model: binder, encoding: ser}
grid:
  seed: 0..2
parts:
  babi:
    settings: &babi {data: tasks_1-20_v1-2.tar.gz}
    grid:
      task: &tasks [1, 2, 3, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 20]
  kinship:
    settings: &kinship
      {world: kinship, tasks: [k2, k3], published: ufg-clutrr.tar.gz, core.walk: 10, steps: 4000, eval_every: 2000, criterion: null}
  coffee_shop:
    settings: {world: coffee_shop}
  # Places and objects are new at test too.
  all_fillers:
    settings: {data: tasks_1-20_v1-2.tar.gz, fillers: all}
    grid:
      task: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20]
  hard-parser:
    settings: &hard
      {world: kinship_hard, tasks: [k2, k3], core.walk: 10, steps: 4000, eval_every: 4000, criterion: null, keep_best: false}
    grid: {core.symbols: 24}
  hard-walk:
    settings: *hard
  # UFG-CLUTRR's train files were not released. Its valid files have chains that kinship never tells.
  clutrr-generated:
    settings: &clutrr
      {<<: *hard, world: kinship, test_tasks: [k2, k3, k4], published: ufg-clutrr.tar.gz, core.symbols: 24}
  clutrr-valid_files:
    settings: {<<: *clutrr, train_on_valid: true}
  # The longer stories are slow to test, so these runs are tested less often.
  generated:
    settings: {published: tasks_1-20_v1-2.tar.gz, larger: true, eval_every: 1000}
    grid: {task: *tasks, seed: 0}
  # The tasks that the binder learns within 500 steps. The delay is in the test alone.
  delayed:
    settings: {test_delay: 20, eval_every: 500}
    grid: {task: [1, 2, 6, 9, 10, 11, 12, 13], seed: 0}
  without_computed:
    title: No computed test for a shared filler
    settings: *babi
    grid: {task: [2, 13], core.computed: false, core.matched: [true, false]}
  # The rest of the 13 tasks.
  without_computed-others:
    title: No computed test for a shared filler
    settings: *babi
    grid: {task: [1, 6, 7, 8, 9, 10, 11, 12, 14, 20, 3], core.computed: false, core.matched: true}
  without_computed-random:
    title: No computed test for a shared filler
    settings: *babi
    grid: {task: [1, 12], core.computed: false, core.matched: false, seed: 0}
  without_latest:
    title: Recency attention replaced by softmax attention with position encodings
    settings: *babi
    grid: {task: 2, core.softmax: true}
  without_matched:
    title: No heads that start by seeking a shared filler
    settings: *babi
    grid: {task: [2, 12], core.matched: false}
  without_echo:
    title: No marking of the query's words
    settings: *babi
    grid: {task: 2, core.echo: false}
  without_steps:
    title: No attention between sentences
    settings: *babi
    grid: {task: 2, core.steps: 0}
  without_carry:
    title: No carrying of a filler to the next sentence
    settings: *babi
    grid: {task: 13, core.carry: false}
  without_summing:
    title: No heads that start as sums
    settings: *babi
    grid: {task: 7, core.summing: false}
  without_redrawing:
    title: No redrawing of names
    settings: *babi
    grid: {task: 12, redraw: never}
  without_walk:
    title: Attention in place of the walk
    settings: *kinship
    grid: {core.walk: 0}
  rescue:
    title: SER
    settings: &rescue {data: tasks_1-20_v1-2.tar.gz, redraw: episode, steps: 3000, eval_every: 1000}
    grid: {task: [1, 12], model: [entnet, wmemnn], core.matched: [false, true]}
  rescue_ut:
    title: SER, UT
    settings: *rescue
    grid: {task: 2, model: ut, core.matched: [false, true]}
  # On these tasks, SER leaves the paper's models near the name-blind score. Is that because names are new?
  placeholders_ut:
    settings: {data: tasks_1-20_v1-2.tar.gz, model: ut, encoding: placeholders}
    grid: {task: [11, 13, 3]}
  placeholders-others:
    settings: {data: tasks_1-20_v1-2.tar.gz, encoding: placeholders}
    grid: {task: [3, 11, 13], model: [entnet, wmemnn]}
  ceiling:
    settings: {data: tasks_1-20_v1-2.tar.gz, encoding: placeholders}
    grid: {task: *tasks, seed: 0}
  blind:
    settings: {data: tasks_1-20_v1-2.tar.gz, name_blind: true}
    grid: {task: *tasks}
  blind_kinship:
    settings: *kinship
    grid: {core.walk: 0, name_blind: true, seed: 0}
