# Fine-tune on your own lyrics. It starts from the shipped model, or from --model, and keeps its prompt format.
long_spans: 0.2
whole_lines: 0.07
epochs: 3
batch_size: 32
sort_batches: 8
trainer:
  learning_rate: 3.0e-5
  lr_scheduler_type: cosine
  logging_steps: 20
  eval_steps: 200
  save_steps: 200
