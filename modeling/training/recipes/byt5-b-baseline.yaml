# The first paper's baseline for ByT5-B: the same, but it cannot attend to the pattern.
model: google/byt5-base
patterns: {beat: 1.0}
blind: true
partners: none
epochs: 4
batch_size: 128
validation_lines: 5194
trainer:
  learning_rate: 3.0e-4
  lr_scheduler_type: cosine
  warmup_steps: 0.01  # A share of the steps.
  weight_decay: 0.1
  eval_steps: 2000
  save_steps: 2000
