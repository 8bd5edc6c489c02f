# The first paper's ByT5-CV, which reads consonants and vowels. Sized for one A100.
model: google/byt5-base
patterns: {cv: 1.0}
marks_vowels: true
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
