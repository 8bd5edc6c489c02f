# The shipped byt5-beat: ByT5's architecture at 12.5 million parameters, from scratch. Sized for one H100.
architecture:
  d_model: 384
  d_ff: 640
  d_kv: 64
  num_heads: 6
  num_layers: 5
  num_decoder_layers: 3
  feed_forward_proj: gated-gelu
  relative_attention_num_buckets: 64
  dropout_rate: 0.0
patterns: {beat: 0.62, cv: 0.1, stress: 0.28}
rich: true
partners: shipped
long_spans: 0.2
whole_lines: 0.06
neighbours: 0.15
epochs: 5.5
batch_size: 1536
sort_batches: 64
optimizer: muon
compile: true
trainer:
  learning_rate: 2.0e-3
  lr_scheduler_type: linear
  warmup_steps: 200
  weight_decay: 0.1
  logging_steps: 500
  eval_steps: 4000
  save_steps: 1000
  dataloader_num_workers: 8
  dataloader_prefetch_factor: 16
  accelerator_config: {non_blocking: true}
