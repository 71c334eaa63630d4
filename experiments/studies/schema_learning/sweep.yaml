# The runs behind results/schema_learning. Run it with: python -m experiments.studies schema_learning
# Parts whose names agree up to the hyphen are analysed together.
format: 1
experiment: learning_curves
grid:
  seed: 0..2
parts:
  curriculum:
    title: LSTM curriculum
    experiment: curriculum
    grid:
      order: [poet_first, subject_first, together]
      seed: 0..9
  curves-dnc:
    title: New fillers in every story, DNC
    settings: {model: dnc, eval_every: 125}
    grid:
      seed: 0..4
  curves-others:
    title: New fillers in every story
    grid:
      model: [fast_weights, lstm, rnn]
      seed: 0..4
  single_task-subject:
    title: QSubject alone, LSTM
    settings: {task: QSubject, steps: 10000}
    grid: {seed: 0..4}
  single_task-poet:
    title: QPoet alone, LSTM
    settings: {task: QPoet, steps: 30000}
    grid: {seed: 0..4}
  equal_weights-dnc:
    title: Equal task weights, DNC
    settings: {model: dnc, eval_every: 125, task_weights: equal}
  equal_weights-fast_weights:
    title: Equal task weights, Fast Weights
    settings: {model: fast_weights, task_weights: equal}
  # The stored runs of curves-others lack their errors, so these repeat them.
  errors:
    title: New fillers in every story, repeated for the errors
    grid:
      model: [fast_weights, lstm, rnn]
      seed: 0..4
  # Halfway through training, Fast Weights makes more errors in which to seek a pattern.
  half_trained:
    title: Half the training, Fast Weights
    settings: {model: fast_weights, steps: 15000, anneal: 0}
  small_pool:
    title: Pool of 6
    experiment: generalization
    settings: {encoding: fixed, pool: 6, eval_every: 1500}
    grid:
      model: [rnn, lstm, fast_weights, dnc]
  one_hot:
    title: Pool of 6, one-hot vectors
    experiment: generalization
    settings: {encoding: one_hot, eval_every: 2500}
    grid:
      model: [rnn, lstm, fast_weights, dnc]
  subject_alone-rnn:
    title: Pool of 6, QSubject alone, RNN
    experiment: generalization
    settings: {encoding: fixed, task: QSubject, model: rnn, steps: 40000}
  subject_alone-others:
    title: Pool of 6, QSubject alone
    experiment: generalization
    settings: {encoding: fixed, task: QSubject, steps: 5000}
    grid:
      model: [lstm, fast_weights, dnc]
  matched_exposure:
    title: LSTM curriculum with equal examples of QPoet
    experiment: curriculum
    settings: {poet_examples: 400000, steps: 80000, switch: 20000}
    grid:
      order: [poet_first, subject_first, together]
  long_budget:
    title: LSTM curriculum with five times the steps, QSubject first
    experiment: curriculum
    settings: {order: subject_first, steps: 200000, eval_every: 4000}
  pool:
    title: DNC
    experiment: generalization
    settings: {encoding: fixed, model: dnc, eval_every: 1500}
    grid:
      pool: [12, 25, 50, 100, 400]
  # What does the RNN need in order to learn QSubject?
  rnn-alone:
    title: RNN, QSubject alone
    settings: {model: rnn, task: QSubject, steps: 60000}
    grid:
      core.orthogonal: [0, 1]
  rnn-faster:
    title: RNN, QSubject alone, learning rate 0.002
    settings: {model: rnn, task: QSubject, steps: 60000, lr: 0.002}
  rnn-longer:
    title: RNN, six tasks, 300,000 steps
    settings: {model: rnn, steps: 300000, eval_every: 10000}
  paper:
    title: The authors' settings
    named: paper
    settings: {eval_every: 12500}
    grid:
      model: [rnn, lstm, fast_weights]
  # Added after the RNN had failed on seen fillers, so it bears on no verdict: is the default rate to blame?
  rnn_seen:
    title: Pool of 6, RNN, learning rate 0.002
    experiment: generalization
    settings: {model: rnn, encoding: fixed, pool: 6, lr: 0.002, eval_every: 6000}
  # Where does the curriculum effect end? These predictions were committed before the runs. If the effect is
  # one of capacity, then with QSubject first an LSTM of 128 units learns QPoet too in at least 4 seeds of 5,
  # and one of 80 in more than none and fewer than that. With QPoet first, both widths learn both tasks.
  # The stages are those of `order`, except that a run ends once both tasks reach 0.95 on validation.
  width-subject_first:
    title: Wider LSTM, QSubject first
    experiment: curriculum
    settings:
      stages: [{tasks: [QSubject], until: 0.95, steps: 20000}, &both {tasks: [QPoet, QSubject], until: 0.95}]
    grid: &widths {units: [128, 80], seed: 0..4}
  width-poet_first:
    title: Wider LSTM, QPoet first
    experiment: curriculum
    settings:
      stages: [{tasks: [QPoet], until: 0.95, steps: 20000}, *both]
    grid: *widths
  # Committed before these runs too: if the limit is the room that a filler's vector takes, then both tasks
  # are learned in every order at 128 units, and with fillers of 16 dimensions at every width. One exploratory
  # run, of 50 units and 16 dimensions, had already gone against the second half.
  width-together:
    title: Wider LSTM, both from the start
    experiment: curriculum
    settings: {stages: [*both]}
    grid: *widths
  narrow-subject_first:
    title: Fillers of 16 dimensions, QSubject first
    experiment: curriculum
    settings:
      dim: 16
      stages: [{tasks: [QSubject], until: 0.95, steps: 20000}, *both]
    grid: &narrow {units: [50, 80, 128], seed: 0..4}
  narrow-poet_first:
    title: Fillers of 16 dimensions, QPoet first
    experiment: curriculum
    settings:
      dim: 16
      stages: [{tasks: [QPoet], until: 0.95, steps: 20000}, *both]
    grid: *narrow
  narrow-together:
    title: Fillers of 16 dimensions, both from the start
    experiment: curriculum
    settings: {dim: 16, stages: [*both]}
    grid: *narrow
