# The first paper's ByT5-B, which reads beats. Sized for one A100.
model: google/byt5-base
patterns: {beat: 1.0}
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
